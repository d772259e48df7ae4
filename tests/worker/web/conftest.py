import re
from contextlib import ExitStack
from threading import Thread

import httpx
import pytest

from tamiz.settings import Settings, Web
from tamiz.store import accounts, database
from tamiz.web import server
from tamiz.web.scoring import Scoring
from tamiz.web.service import Service


class Site(ExitStack):
    """The real server on a loopback port."""

    password = "correct horse battery"

    def start(self, engine, scoring):
        self.engine, listener = engine, self.enter_context(server.listen(Web(port=0)))
        self.url = server.url(listener)
        running = server.server(Service(Settings(), engine, scoring, scoring))
        self.app = running.config.app
        thread = Thread(target=running.run, args=[[listener]])
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, running, "should_exit", True)

    def client(self, **options):
        return self.enter_context(
            httpx.Client(base_url=self.url, timeout=60, verify=False, **options)
        )

    def key(self, role, name=None):
        with database.transaction(self.engine) as connection:
            return accounts.add_key(connection, name or role, role)

    def with_key(self, role, name=None):
        return self.client(headers={"Authorization": f"Bearer {self.key(role, name)}"})

    def account(self, name, role):
        with database.transaction(self.engine) as connection:
            accounts.add_account(connection, name, role, self.password)

    def signed_in(self, name, role):
        self.account(name, role)
        client = self.client()
        client.post("/sign-in", data={"name": name, "password": self.password})
        client.csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/try").text)[1]
        return client


@pytest.fixture(scope="session")
def scoring(cnn):
    return Scoring(cnn)


@pytest.fixture
def site(engine, scoring):
    with Site() as running:
        running.start(engine, scoring)
        yield running
