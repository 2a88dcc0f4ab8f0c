"""Reruns: a program runs again, and its model, tool and retriever calls are answered from a log.

A `session` hears of each call as a tracer does, looks for it in the `recording`, and has it
answered by one of the `routes` with what `answers` has rebuilt. `guard` keeps the rest offline.
"""
