"""LangChain's and LangGraph's callbacks, recorded as spans."""
