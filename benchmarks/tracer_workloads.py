"""Workloads for `tracer.py`. Each takes a list of callbacks, and calls its graph."""

import operator
import random
from functools import cache
from typing import Annotated, TypedDict

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic import BaseModel

Callbacks = list

# With the colons, links and words such as "key" and "token" that make masking look closer.
ENGLISH = """the of and to in a is that for on with as by at from this be are or an it not we can
report: market growth, customer's service quarter. revenue key token policy (2026) e-mail
system network model between through however, results analysis government development important
company. people because different following information number=4 without during against example,
https://example.com/docs/getting-started-with-agents""".split()  # noqa: SIM905
OTHER = """исследование показало что рынок растёт быстрее,
研究表明市场正在增长。 顧客の満足度は高い、
تقرير السوق العملاء ग्राहक सेवा बाज़ार
고객 서비스: Überprüfung größer 🙂 2026 года""".split()  # noqa: SIM905


@cache
def text(seed, words, foreign=False):
    return " ".join(random.Random(seed).choices(OTHER if foreign else ENGLISH, k=words))


class Model(BaseChatModel):
    model: str = "scripted"
    foreign: bool = False
    tool_turns: int = 0

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, *_, **__):
        seed = f"{len(messages)} {messages[-1].content[-40:]}"
        call = {"name": "tool_0", "args": {"query": text(seed, 5, True)}, "id": f"c{len(messages)}"}
        reply = AIMessage(
            text(seed, 60, self.foreign),
            tool_calls=[call] if len(messages) < 2 * self.tool_turns else [],
            usage_metadata={"input_tokens": 900, "output_tokens": 80, "total_tokens": 980},
            response_metadata={"finish_reason": "stop", "model_name": self.model},
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def cycle(state, step, is_done):
    builder = StateGraph(state).add_node("step", step).add_edge(START, "step")
    return builder.add_conditional_edges("step", lambda s: END if is_done(s) else "step").compile()


class Task(BaseModel):
    title: str
    done: bool = False
    score: float = 0.5
    tags: list[str] = []


class Plan(BaseModel):
    goal: str
    tasks: list[Task]
    notes: Annotated[list[str], operator.add] = []
    limits: dict[str, int] = {"depth": 3, "width": 5}
    turn: int = 0


@cache
def _planner():
    def step(plan):
        tasks = list(plan.tasks)
        tasks[plan.turn] = tasks[plan.turn].model_copy(update={"done": True})
        return {"tasks": tasks, "notes": [text(plan.turn, 15)], "turn": plan.turn + 1}

    return cycle(Plan, step, lambda plan: plan.turn == len(plan.tasks))


def pydantic_state(callbacks):
    """A plan of 30 nested models, one of which changes on each step."""
    tasks = [Task(title=text(f"task {n}", 8), tags=["a", "b"]) for n in range(30)]
    _planner().invoke(Plan(goal=text("goal", 30), tasks=tasks), {"callbacks": callbacks})


class Library(BaseRetriever):
    def _get_relevant_documents(self, query, **_):
        pages = (text(f"{query} {n}", 3000) for n in range(8))
        return [Document(page, metadata={"source": f"{n}.md"}) for n, page in enumerate(pages)]


class RenderContext(TypedDict, total=False):
    question: str
    docs: list[Document]
    answer: str


@cache
def _reader():
    def answer(state):
        context = "\n\n".join(doc.page_content for doc in state["docs"])
        return {"answer": model.invoke(f"{context}\n\n{state['question']}").content}

    model, library = Model(), Library()
    steps = [
        ("retrieve", lambda state: {"docs": library.invoke(state["question"])}),
        ("grade", lambda state: {"docs": state["docs"][::2]}),
        ("answer", answer),
    ]
    return StateGraph(RenderContext).add_sequence(steps).add_edge(START, "retrieve").compile()


def documents(callbacks):
    """Five questions, each of which retrieves eight documents of 22 KB and prompts with four."""
    for number in range(5):
        _reader().invoke({"question": text(number, 12)}, {"callbacks": callbacks})


@cache
def _templated():
    prompt = ChatPromptTemplate(
        [
            ("system", text("rules", 300) + " This is turn {turn}."),
            MessagesPlaceholder("messages"),
            ("user", "Go on from there."),
        ]
    )
    chain = prompt | Model() | StrOutputParser()

    def step(state):
        said = chain.invoke({"turn": len(state["messages"]), "messages": state["messages"]})
        return {"messages": [("assistant", said)]}

    return cycle(MessagesState, step, lambda state: len(state["messages"]) > 20)


def templates(callbacks):
    """Twenty turns of prompt | model | parser, with a system prompt that changes each time."""
    _templated().invoke({"messages": [("user", text("start", 30))]}, {"callbacks": callbacks})


@cache
def _foreign_agent():
    def look_up(query: str, limit: int = 5) -> str:
        return text(query, 200, True)

    tools = [
        StructuredTool.from_function(look_up, name=f"tool_{n}", description=text(n, 20, True))
        for n in range(8)
    ]
    model = Model(foreign=True, tool_turns=15).bind(tools=list(map(convert_to_openai_tool, tools)))
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(tools))
    builder.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "agent").add_edge("tools", "agent")
    return builder.add_conditional_edges("agent", tools_condition).compile()


def not_english(callbacks):
    """An agent with eight tools, for 15 turns in six scripts."""
    question = {"messages": [("user", text("question", 30, True))]}
    _foreign_agent().invoke(question, {"callbacks": callbacks})


@cache
def _chat():
    model = Model()
    builder = StateGraph(MessagesState).add_edge(START, "reply")
    builder.add_node("reply", lambda state: {"messages": [model.invoke(state["messages"])]})
    return builder.compile(InMemorySaver())


def chat(callbacks):
    """A checkpointed conversation of 20 turns, each a run of its own."""
    config = {"callbacks": callbacks, "configurable": {"thread_id": "1"}, "metadata": {"user": "a"}}
    for turn in range(20):
        _chat().invoke({"messages": [("user", text(f"turn {turn}", 20))]}, config)
    _chat().checkpointer.delete_thread("1")


WORKLOADS = {
    workload.__name__: workload
    for workload in (pydantic_state, documents, templates, not_english, chat)
}
