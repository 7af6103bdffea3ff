"""The web service, with a worker thread that stores articles in the background."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from helpdesk.services import ServiceError, agent, knowledge, may_run


class Question(BaseModel):
    user: str
    text: str


class Command(BaseModel):
    line: str


class Article(BaseModel):
    name: str
    text: str


@asynccontextmanager
async def lifespan(app):
    app.state.base = knowledge.call("POST", "/knowledge-bases", json={"name": "Articles"})["id"]
    with ThreadPoolExecutor(max_workers=1) as app.state.worker:
        yield


app = FastAPI(lifespan=lifespan)


@app.exception_handler(ServiceError)
def service_failed(request: Request, error: ServiceError):
    return JSONResponse({"detail": "Please try again later."}, 503)


@app.post("/questions")
def answer(question: Question):
    return {"answer": agent.call("POST", "/chat", json={"user": question.user, "query": question.text})["answer"]}


@app.post("/commands")
def check(command: Command):
    return {"allowed": may_run(command.line)}


@app.post("/articles", status_code=202)
def publish(article: Article):
    app.state.worker.submit(_store, article)


def _store(article):
    try:
        knowledge.call("POST", f"/knowledge-bases/{app.state.base}/documents/text", json=article.model_dump())
    except ServiceError:
        logging.exception("could not store %s", article.name)
