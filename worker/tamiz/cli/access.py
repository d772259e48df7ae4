import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tamiz.cli import options, terminal
from tamiz.cli.service import stored
from tamiz.ingest.messages import storable
from tamiz.roles import AccountRole, Role

if TYPE_CHECKING:
    from tamiz.store.accounts import Table

accounts_app = typer.Typer(help="People who sign in to the console.", no_args_is_help=True)
keys_app = typer.Typer(help="Keys with which programs call the API.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(callback=storable)]


def _password() -> str:
    """Never an option: other users can read a command line."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")


def _list(table: "Table", json: bool, config: Path | None) -> None:
    from tamiz.store import accounts

    with stored(config) as connection:
        found = accounts.holders(connection, table)
    if json or not sys.stdout.isatty():
        for each in found:
            terminal.print_json(each)
        return
    shown = terminal.table("Name", "Role", "Added")
    for each in found:
        shown.add_row(each.name, each.role, f"{each.created_at:%Y-%m-%d}")
    terminal.out.print(shown if found else "None yet")


def _revoke(table: "Table", name: str, config: Path | None) -> None:
    from tamiz.store import accounts

    with stored(config) as connection:
        accounts.revoke(connection, table, name)
    terminal.out.print(f"Revoked {name}")


@accounts_app.command("add")
def add_account(
    name: Name, role: Annotated[AccountRole, typer.Option()], config: options.Config = None
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from tamiz.store import accounts

    password = _password()
    with stored(config) as connection:
        accounts.add_account(connection, name, role, password)
    terminal.out.print(f"Added {name} as {role}")


@accounts_app.command()
def password(name: Name, config: options.Config = None) -> None:
    """Set a new password, and sign the account out everywhere."""
    from tamiz.store import accounts

    new = _password()
    with stored(config) as connection:
        accounts.set_password(connection, name, new)
    terminal.out.print(f"Set the password of {name}")


@accounts_app.command()
def role(name: Name, role: AccountRole, config: options.Config = None) -> None:
    """Change an account's role, at once."""
    from tamiz.store import accounts

    with stored(config) as connection:
        accounts.set_role(connection, name, role)
    terminal.out.print(f"{name} is now {role}")


@accounts_app.command("list")
def list_accounts(json: options.Json = False, config: options.Config = None) -> None:
    """Show each account's name and role."""
    _list("accounts", json, config)


@accounts_app.command("revoke")
def revoke_account(name: Name, config: options.Config = None) -> None:
    """Delete an account and end its sessions. Its decisions stay in the audit log."""
    _revoke("accounts", name, config)


@keys_app.command("add")
def add_key(
    name: Name,
    role: Annotated[Role, typer.Option(help="A scorer can only score texts.")] = "scorer",
    config: options.Config = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    from tamiz.store import accounts

    with stored(config) as connection:
        key = accounts.add_key(connection, name, role)
    terminal.out.print(key, soft_wrap=True)


@keys_app.command("list")
def list_keys(json: options.Json = False, config: options.Config = None) -> None:
    """Show each key's name and role."""
    _list("api_keys", json, config)


@keys_app.command("revoke")
def revoke_key(name: Name, config: options.Config = None) -> None:
    """Delete a key, at once."""
    _revoke("api_keys", name, config)
