"""Random histories of a pool, after each step of which its books must equal the model's.

ADIT_SEEDS sets how many are run.
"""

import contextlib
import copy
import dataclasses
import json
import os
import random
import shutil

import pytest
from accounts import Account, snapshot
from harness import node_section, run, until
from ledger_model import FEES, Block, Books, Terms
from standin.chain import Terms as ChainTerms
from standin.qpow import address

PAYEES = {name: address(name.encode().ljust(32)) for name in ("alice", "bob", "carol")}
NAMES = ["default", *PAYEES]
STEPS = {
    "mine": 8, "find": 8, "finalize": 6, "orphan": 3, "kill": 3, "prune": 2, "pay": 4, "void": 2,
    "adjust": 1, "correct": 2, "export": 4, "close_batch": 4, "save": 3, "lose": 2, "release": 3,
}  # fmt: skip


class History:
    """Does each step to the pool and to the model. The chain and the wallet outlast a loss."""

    def __init__(self, farm, node, seed):
        self.farm, self.node, self.random = farm, node, random.Random(seed)
        self.books, self.terms, self.wallet, self.paid_files = Books(NAMES), Terms(), {}, {}
        self.miners, self.saved, self.entries, self.step = {}, [], [], 0
        self.start()
        self.miners = {name: Account(self.server, name) for name in NAMES}
        for name, payee in PAYEES.items():
            self.server.adit("accounts", "set", name, "--address", payee)

    def start(self, keep_days="forever"):
        terms = {"scheme": self.terms.scheme, "pplns-window": self.terms.window}
        terms |= {"fee-percent": self.terms.fee_percent, "keep-days": keep_days}
        flags = [f"--{key}={value}" for key, value in terms.items()]
        self.server = self.farm.pool(node_section(self.node), "--share-difficulty=1", *flags)
        for miner in self.miners.values():
            miner.server = self.server

    def adit(self, *words, status=0):
        return self.server.adit(*words, status=status)

    def pick(self, fits):
        """The id and the model of a random block that fits, or two Nones."""
        ids = {block["nonce"]: block["block"] for block in self.server.list_all("blocks")}
        fitting = [(ids[nonce], one) for nonce, one in self.books.blocks.items() if fits(one)]
        return self.random.choice(fitting or [(None, None)])

    def amount(self):
        return self.random.randrange(1, 10 ** self.random.choice([3, 11, 12]))

    def mine(self, block=False):
        name, count = self.random.choice(NAMES), self.random.choice([1, 2, 7, 30, 150])
        self.server.lease_of(self.node)
        self.miners[name].mine(count, block)
        self.books.shares += [name] * count
        return name

    def find(self):
        self.node.chain.terms = ChainTerms(fees=self.amount())
        count = len(self.node.imported)
        finder = self.mine(block=True)
        found = until(lambda: self.node.imported[count:])[0]
        block = Block(found.reward, self.terms, finder, len(self.books.shares))
        self.books.blocks[found.nonce.hex()] = block

    def finalize(self):
        self.node.finalize()

    def orphan(self):
        if self.node.best > self.node.finalized:
            self.node.reorganise(1)
            self.node.finalize()

    def kill(self):
        self.server.kill()
        scheme = self.random.choice(["pplns", "pplns", "proportional", "proportional", "solo"])
        self.terms = Terms(scheme, self.random.choice([1, 2]), self.random.choice([0, 1, 7]))
        self.start()

    def prune(self):
        self.server.stop()
        self.start(keep_days=0.00005)
        done = "SELECT kept_since > coalesce((SELECT max(time) FROM shares), 0) FROM pool"
        self.farm.clock.advance_until(lambda: self.server.sql(done) == [(1,)], step=1)
        self.server.stop()
        self.books.allow_retention(self.terms)
        self.start()

    def record(self, account, reference, amount, *flags, status=0):
        words = ["payments", "cost"] if account is FEES else ["payouts", "paid", account, *flags]
        self.adit(*words, "--amount", amount, "--reference", reference, status=status)
        if status == 0:
            self.books.payments[account, reference] = amount

    def pay(self):
        account, amount = self.random.choice([FEES, *PAYEES]), self.amount()
        key = account, f"single-{self.step}"
        if account is not FEES and amount > self.books.due(account):
            self.record(*key, amount, status=1)
            self.record(*key, amount, "--overpay")
        else:
            self.record(*key, amount)
        self.wallet[key] = amount

    def undo(self, key):
        for one in self.server.list_all("payments", "state=paid") + self.server.list_all(
            "payments", "state=cost"
        ):
            if (one["account"], one["reference"]) == key:
                self.adit("payments", "void", one["payment"], "--reason=It failed")
        del self.books.payments[key]
        self.books.voided.add(key)

    def void(self):
        if self.wallet:
            self.undo(key := self.random.choice(list(self.wallet)))
            del self.wallet[key]

    def adjust(self):
        account, amount = self.random.choice(NAMES), self.random.choice([1, -1]) * self.amount()
        self.adit("accounts", "adjust", account, f"--amount={amount}", "--reason=Agreed")
        self.books.adjustments.append((account, amount))

    def correct(self):
        number, block = self.pick(lambda one: one.work)
        if block:
            block.reward = self.amount()
            self.adit("blocks", "correct", number, "--reward", block.reward)

    def export(self):
        file, least = self.farm.folder / f"batch-{self.step}", self.random.choice([10**9, 10**11])
        self.adit("payouts", "due", "--batch", file, "--min", least)
        lines = {name: due for name in PAYEES if (due := self.books.due(name)) >= least}
        written = json.loads(file.read_text()) if file.exists() else []
        assert {line["to"]: int(line["amount"]) for line in written} == {
            PAYEES[name]: amount for name, amount in lines.items()
        }
        if lines:
            self.books.batches[file] = lines

    def record_batch(self, file, *flags):
        self.adit("payouts", "paid", "--batch", file, "--reference", file.name, *flags)
        self.books.batches.pop(file, None)
        lines = {(name, file.name): amount for name, amount in self.paid_files[file].items()}
        self.books.payments |= lines
        return lines

    def cancel_batch(self, file):
        self.adit("payouts", "cancel", "--batch", file)
        del self.books.batches[file]

    def close_batch(self):
        if not self.books.batches:
            return
        file = self.random.choice(list(self.books.batches))
        if self.random.random() < 0.3:
            self.cancel_batch(file)
        else:
            self.paid_files[file] = self.books.batches[file]
            self.wallet |= self.record_batch(file)

    def save(self):
        data, place = self.server.data, self.farm.folder / f"saved-{self.step}"

        def restore():
            for file in data.glob("adit.db*"):
                file.unlink()
            run("adit-server", "restore", place, "--data", data)

        def copy_back():
            shutil.rmtree(data)
            shutil.copytree(place, data)

        put_back = self.random.choice([restore, copy_back, None])
        if put_back is restore:
            self.adit("backup", place)
        else:
            self.server.kill()
            if put_back:
                shutil.copytree(data, place)
            else:
                put_back = snapshot(self.server, place.name)
            self.start()
        self.saved.append((put_back, copy.deepcopy(self.books), self.entries))

    def lose(self):
        """The pool goes back to any copy that was saved, and the operator follows the manual."""
        if not self.saved:
            return
        stamp = self.server.lease_of(self.node)["stamp"]
        self.server.kill()
        put_back, self.books, self.entries = self.saved.pop(self.random.randrange(len(self.saved)))
        put_back()
        self.start()
        superseded = self.server.work(stamps=[stamp])[0] == 503
        self.server.expect(409, "POST", "/v1/batches", {})
        if superseded:
            self.adit("ledger", "confirm", "--take-over")
        for lost in self.node.imported:
            if (
                self.node.chain.at(lost.height) == lost
                and lost.nonce.hex() not in self.books.blocks
            ):
                shares = len(self.books.shares)
                block = Block(lost.reward, self.terms, "default", shares, held=True, recovered=True)
                self.books.blocks[lost.nonce.hex()] = block
        self.compare_blocks()
        self.server.expect(409, "GET", "/v1/balances")
        self.reconcile()
        self.adit("ledger", "confirm")

    def reconcile(self):
        known = {reference for _, reference in [*self.books.payments, *self.books.voided]}
        for file in self.paid_files:
            if file.name not in known:
                self.record_batch(file, "--overpay")
        for file in list(self.books.batches):
            self.cancel_batch(file)
        for key, amount in self.wallet.items():
            self.record(*key, amount, "--overpay")
        for key in [key for key in self.books.payments if key not in self.wallet]:
            self.undo(key)

    def release(self):
        number, block = self.pick(lambda one: one.held and one.state != "orphaned")
        if not block:
            return
        block.held, flags = False, []
        if self.random.random() < 0.5:
            block.finder = self.random.choice(NAMES)
            block.terms = dataclasses.replace(block.terms, scheme="solo")
            block.recovered, flags = False, ["--account", block.finder]
        self.adit("blocks", "release", number, *flags)

    def compare_blocks(self):
        for found in self.node.imported:
            if block := self.books.blocks.get(found.nonce.hex()):
                buried = "final" if found.height <= self.node.finalized else "confirmed"
                block.state = buried if self.node.chain.at(found.height) == found else "orphaned"
        expected = {nonce: (one.state, one.held) for nonce, one in self.books.blocks.items()}

        def stored():
            rows = self.server.list_all("blocks")
            return {row["nonce"]: (row["state"], row["held"]) for row in rows}

        with contextlib.suppress(AssertionError):
            until(lambda: stored() == expected)
        assert stored() == expected

    def compare_statements(self):
        nonces = {block["block"]: block["nonce"] for block in self.server.list_all("blocks")}
        rows = {}
        for part in self.server.list_all("payouts", "limit=10000"):
            rows.setdefault(nonces[part["block"]], []).append(part)
        for nonce, parts in rows.items():
            block = self.books.blocks[nonce]
            assert block.may_be_partial or not parts[0]["partial"]
            if parts[0]["partial"] and not block.recovered:
                work = {part["account"]: int(part["work"]) for part in parts if part["account"]}
                assert all(work[name] <= block.work[name] for name in work)
                block.work = work
        assert self.books.statements() == {
            nonce: {part["account"]: int(part["amount"]) for part in parts}
            for nonce, parts in rows.items()
        }

    def compare_money(self):
        books, entries = self.books, self.server.list_all("entries", "limit=10000")[::-1]
        assert entries[: len(self.entries)] == self.entries, "entries are only added"
        self.entries = entries
        report = {row["account"]: row for row in self.server.list_all("report")}
        shown = {row["account"]: row for row in self.server.list_all("balances")}
        for name in FEES, *NAMES:
            assert sum(
                int(one["amount"]) for one in entries if one["account"] == name
            ) == books.balance(name)
            row, column = report.get(name, {}), "owed" if name in PAYEES else "kept"
            assert int(row.get(column, 0)) == books.balance(name)
            spent = sum(amount for (payee, _), amount in self.wallet.items() if payee == name)
            assert int(row.get("paid", 0)) + int(row.get("costs", 0)) == spent
        for name in PAYEES:
            row = shown.get(name, {})
            assert [int(row.get(key, 0)) for key in ("due", "reserved", "paid")] == [
                books.due(name), books.reserved(name), books.paid(name)
            ]  # fmt: skip
            states = [part["state"] for part in self.server.list_all("payouts", f"account={name}")]
            assert states == sorted(states), "the paid parts are the oldest"

    def take(self, step):
        self.step += 1
        print(self.step, step)
        getattr(self, step)()
        self.compare_blocks()
        self.books.settle()
        self.compare_statements()
        self.compare_money()


LATER_SEEDS = range(1, int(os.environ.get("ADIT_SEEDS", 4)))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in LATER_SEEDS)]
)
def test_the_books_always_equal_the_models(clock, farm, node, seed):
    node.chain.clock = clock.now
    history = History(farm, node, seed)
    for step in history.random.choices(list(STEPS), list(STEPS.values()), k=120):
        history.take(step)
    history.take("finalize")
    while any(one.held and one.state == "final" for one in history.books.blocks.values()):
        history.take("release")
    won = {one.nonce.hex() for one in node.imported if node.chain.at(one.height) == one}
    assert set(history.books.statements()) == won != set()
    history.server.audit()
