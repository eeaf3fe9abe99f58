"""The ledger as the manual describes it. The model keeps every share, and computes the rest."""

import collections
from dataclasses import dataclass, field

DIFFICULTY = 50  # Of a block. A share's difficulty is 1.
FEES = None  # The name of the account that holds the pool's fees.


@dataclass(frozen=True)
class Terms:
    scheme: str = "pplns"
    window: int = 1
    fee_percent: int = 0


@dataclass
class Block:
    reward: int
    terms: Terms
    finder: str
    shares: int  # How many shares the pool had when the block was found.
    state: str = "confirmed"
    held: bool = False
    recovered: bool = False
    work: dict | None = None  # Its statement, once it has one.
    may_be_partial: bool = False


def split(block, accounts):
    """The fee is rounded down. The odd units go to the largest remainders, or the older account."""
    fee = block.reward * block.terms.fee_percent // 100
    total, rest = sum(block.work.values()), block.reward - fee
    parts = {name: rest * work // total for name, work in block.work.items()}
    order = sorted(
        parts, key=lambda name: (-(rest * block.work[name] % total), accounts.index(name))
    )
    for name in order[: rest - sum(parts.values())]:
        parts[name] += 1
    return parts | ({FEES: fee} if block.terms.fee_percent else {})


@dataclass
class Books:
    accounts: list
    shares: list = field(default_factory=list)  # The account of each share.
    removable: int = 0  # So many of the first shares may be gone.
    blocks: dict = field(default_factory=dict)  # By nonce.
    payments: dict = field(default_factory=dict)  # Amounts, by account and reference.
    voided: set = field(default_factory=set)
    adjustments: list = field(default_factory=list)
    batches: dict = field(default_factory=dict)  # The lines of each open batch, by its name.

    def round_start(self, shares):
        ends = [block.shares for block in self.blocks.values() if block.state == "final"]
        return max((end for end in ends if end < shares), default=0)

    def first_share(self, terms, shares):
        """The index of the first share that a block pays for, if found after so many shares."""
        if terms.scheme == "pplns":
            return max(shares - terms.window * DIFFICULTY, 0)
        return self.round_start(shares) if terms.scheme == "proportional" else shares

    def allow_retention(self, terms):
        """Marks shares as removable, but for those that the next or an unsettled block needs."""
        needs = [self.first_share(terms, len(self.shares) + 1)]
        for block in self.blocks.values():
            if block.work is None and block.state != "orphaned":
                needs.append(self.first_share(block.terms, block.shares))
        self.removable = max(self.removable, min(needs))

    def waits(self, block):
        undecided = [one for one in self.blocks.values() if one.state == "confirmed"]
        return block.terms.scheme == "proportional" and any(
            one.shares < block.shares for one in undecided
        )

    def settle(self):
        for block in self.blocks.values():
            if block.work or block.state != "final" or block.held or self.waits(block):
                continue
            first = self.first_share(block.terms, block.shares)
            block.work = dict(collections.Counter(self.shares[first : block.shares]))
            block.may_be_partial = block.recovered or first < min(self.removable, block.shares)
            block.work = block.work or {block.finder: DIFFICULTY}

    def statements(self):
        blocks = self.blocks.items()
        return {nonce: split(block, self.accounts) for nonce, block in blocks if block.work}

    def paid(self, account):
        return sum(amount for (name, _), amount in self.payments.items() if name == account)

    def reserved(self, account):
        return sum(lines.get(account, 0) for lines in self.batches.values())

    def balance(self, account):
        earned = sum(parts.get(account, 0) for parts in self.statements().values())
        adjusted = sum(amount for name, amount in self.adjustments if name == account)
        return earned + adjusted - self.paid(account)

    def due(self, account):
        return self.balance(account) - self.reserved(account)
