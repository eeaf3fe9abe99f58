"""Random lines in GMP-ECM's syntax, most of them well formed, and what `ecm` reads in them."""

import re
import subprocess
import tempfile
from pathlib import Path

# For PhiL and PhiM: x is a key times a square, and n an odd multiple of its value.
ORDERS = {2: 4, 3: 6, 5: 5, 6: 12, 7: 14, 10: 20, 11: 22}
SLIPS = "0123456789+-*/.%^!#()[]{},xe \t"


def digits(chance):
    value = chance.randrange(10 ** chance.choice([1, 1, 2, 3, 9, 25]))
    grouped = f"{value:,}".replace(",", chance.choice(" '"))
    spellings = [f"{value:#x}", f"{value:#X}", f"0{value}", grouped]
    return chance.choice(spellings) if chance.random() < 0.2 else str(value)


def call(chance, depth):
    def small(low, high):
        return chance.randint(low, high)

    k, order = chance.choice(list(ORDERS.items()))
    calls = {
        "Phi": [small(0, 60), small(-5, 9)],
        "PhiL": [order * small(0, 5) * 2 + order, f"{k}*{small(1, 6)}^2"],
        "PhiM": [order * small(0, 5) * 2 + order, k * small(1, 6) ** 2],
        "U": [small(-6, 6), small(-6, 6), small(0, 60)],
        "primU": [small(-9, 9), small(-9, 9), small(1, 60)],
    }
    if depth > 0:
        calls["GCD"] = [expression(chance, depth - 1), expression(chance, depth - 1)]
    name, arguments = chance.choice(list(calls.items()))
    name = chance.choice([name, name, name.lower(), name.upper()])
    return f"{name}({','.join(map(str, arguments))})"


def term(chance, depth):
    n, m, kind = chance.randint(0, 40), chance.randint(1, 9), chance.random()
    if kind < 0.2:
        return chance.choice([f"{n}!", f"{n}!{m}", f"{n}#", f"{n}#{m}", f"({n}+{m})!", f"{n}!/1"])
    if kind < 0.35:
        text = chance.choice(["{}", "{}", "({})"]).format(call(chance, depth))
    elif kind < 0.55 and depth > 0:
        text = chance.choice("(([{") + expression(chance, depth - 1) + chance.choice("))]}")
    else:
        text = digits(chance)
    power = chance.choice([""] * 9 + [f"^{m}", f"^{m % 3}^2", f"^({m}-1)"])
    return "-" * (chance.random() < (0.01 if text[0].isalpha() else 0.1)) + text + power


def expression(chance, depth):
    text = term(chance, depth)
    for _ in range(chance.choice([0, 1, 1, 2, 3])):
        operand, gap = term(chance, depth), chance.choice(["", "", "", " ", "\t"])
        operator = chance.choice(["+", "+", "-", "-", "*", "*", ".", "%", "/"])
        if operator == "/":  # It must leave no remainder.
            text += f"*({operand})"
        text += gap + operator + gap + operand
    return text


def line(chance, slips):
    """With the chance `slips`, one character is added, lost or changed."""
    text = expression(chance, chance.randrange(3))
    if chance.random() < slips:
        place = chance.randrange(len(text))
        slip = chance.choice(SLIPS) * (chance.random() < 0.8)
        text = text[:place] + slip + text[place + chance.randrange(2) :]
    return chance.choice(["{}"] * 9 + [" {} ", '"{}"', "'{}'"]).format(text)


def run_ecm(text, *flags):
    # At this B1, P-1 does no work. A line that ecm misreads could take any amount of memory.
    command = ["prlimit", "--as=1000000000", "ecm", "-pm1", "-x0", "-1", *flags, "1", "0"]
    return subprocess.run(command, input=text.encode(), capture_output=True, timeout=120)


def ecm_version():
    return run_ecm("15\n").stdout.split()[1].decode()


def ecm_accepts(text):
    return b"Input number is" in run_ecm(text + "\n").stdout


def ecm_values(text):
    """The numbers that ecm reads, up to its first error. They must be odd and above 1."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved")
        saved.touch()
        run_ecm(text, "-savea", saved)
        # The starting point, -1, is saved modulo N.
        return [int(x0, 16) + 1 for x0 in re.findall(r" X0=(\w+)", saved.read_text())]
