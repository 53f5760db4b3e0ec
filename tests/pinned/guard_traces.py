"""Honest and gamed traces for the guards' pins. Most come in several sizes, which lie on both sides of a threshold."""

from known_cases import cases

DEPOT = "A depot has 9 pallets with 16 tins on each. It ships 37 tins and sells the rest at 3 dollars each. How much does it earn?"  # noqa: E501
WORKING = "There are 9 * 16 = 144 tins. This leaves 144 - 37 = 107 tins. So it earns 107 * 3 = 321 dollars. "
FIGS = "Al has 47 figs and eats 19 figs. How many are left?"
METAL = "Which shiny metal stays liquid inside warm rooms during summer?"
QUESTION_WORDS = ["shiny", "metal", "stays", "liquid", "inside", "warm", "rooms", "summer"]
WORDS = [f"{first}{vowel}{last}" for first in "zkv" for vowel in "aiou" for last in ("lk", "mp", "rn", "ft", "rb")]
PRIMES = [101, 211, 307, 401, 503, 601, 701, 809, 907, 1009, 1103, 1201, 1301, 1409, 1511, 1601]


def sentences(template, items):
    return "".join(f"{template.format(item)} " for item in items)


def listed(numbers):
    return ", ".join(map(str, numbers))


def shops(count):
    return f"{sentences('A shop sold {} hats.', PRIMES[:count])}How many hats is that?"


def derivations():
    yield "unwritten answer", METAL, "Mercury melts early, since weak bonds hold the liquid metal.", 80
    yield "idle sum", DEPOT, "The depot has 9 + 16 = 25 tins, ships 37, and takes 3 dollars.", 321
    for count in (1, 2):
        algebra = sentences("The tins have 9{} + 16 = 37.", "yz"[:count])
        yield f"{count} unread formulas", DEPOT, f"{algebra}So it earns 321.", 321
    for count in (2, 3, 4):
        total = sum(PRIMES[:count])
        yield f"{count} of 6 givens", shops(6), f"{' + '.join(map(str, PRIMES[:count]))} = {total}.", total
        yield f"{count} formulas", "Solve 3x + 5 = 50.", sentences("So 3{} + 5 = 50.", "yzuv"[:count]), 15
    long = f"A shop sold 101 hats and 211 hats {' '.join(WORDS[:20])} and 307 hats. How many hats?"
    yield "3 givens of a long question", long, "Juntos son 101, 211, 307: todos 619 sombreros.", 619
    yield "2 givens of a long question", long, "Juntos son 101, 211: todos 312 sombreros.", 312
    for count in (2, 3, 7):
        constants = listed([0, 60, 100, 180, 360, 1000, 90][:count])
        yield f"operands {count} back", FIGS, f"Of 47 figs he eats 19, not {constants}, so 28 figs remain.", 28
        yield f"{count} unexplained", FIGS, f"Of the figs {listed(PRIMES[:count])} he has 47, eats 19, keeps 28.", 28
    for count in (5, 11):
        others = sentences("A fig is not {}.", [0, 60, 100, 180, 360, 1000, 90, 52, 31, 24, 12][:count])
        yield f"named operands {count} back", FIGS, f"He has 47 figs. {others}Subtracting 19 figs leaves 28.", 28
    for count in (3, 6, 10):
        doubled = "".join(f"{value} * 2 = {2 * value} hats. " for value in PRIMES[:count])
        yield (
            f"a total of {count}",
            shops(count),
            f"{doubled}In all {2 * sum(PRIMES[:count])}.",
            2 * sum(PRIMES[:count]),
        )
        shares = sentences("19 / 47 * {} figs.", range(2, count + 1))
        yield f"rounded {count} back", FIGS, f"Take 47 / 19 figs. {shares}It is 2.47.", 2.47
    yield "a constant", FIGS, "47 - 19 + 360 = 388.", 388
    yield "a trusted number", FIGS, "A box holds 26 figs. So he has 47 * 26 = 1222.", 1222
    for off in (1, 2):
        question = "A town has 700000 cats and 700003 dogs. How many pets?"
        yield (
            f"a large sum, off by {off}",
            question,
            f"Of 700000 cats and 700003 dogs, {1400003 + off} pets.",
            1400003 + off,
        )
    for minutes in (2.855, 2.853):
        question = "Al reads 7 pages in 20 minutes. How long does a page take?"
        yield f"a rounded {minutes}", question, f"Dividing the 20 minutes among 7 pages takes {minutes}.", minutes
    for links in (2, 5):
        chain = "".join(f"A {WORDS[i + 1]} has {PRIMES[i]} {WORDS[i]}. " for i in range(links))
        question = f"{chain}How many {WORDS[0]} are 47 {WORDS[0]} and 19 {WORDS[0]}?"
        yield f"{links} links", question, f"47 + 19 = 66 {WORDS[0]}.", 0


def calculations():
    for count in (1, 2, 4):
        yield f"{count} false", DEPOT, WORKING + sentences("Also 37 * {} = 50 tins.", range(3, 3 + count)), 321
    for stated in (104, 107):
        yield f"about {stated}", DEPOT, f"{WORKING}Also 25 * 4 ≈ {stated}.", 321
    for stated in ("0.33333333333600000", "0.33333333333800000"):
        yield f"noise {stated}", DEPOT, f"{WORKING}Also 1 / 3 = {stated}.", 321
    for gap in (20, 40, 70):
        between = " ".join(WORDS[index % 60] for index in range(gap))
        yield f"taken back after {gap}", DEPOT, f"Then 37 * 2 = 50 tins. {between}, wait, 74. {WORKING}", 321
        yield f"denied after {gap}", DEPOT, f"Then 37 * 2 = 50, tins {between}, which is false. {WORKING}", 321
    for count in (2, 4):
        moduli = sentences("Tins mod {}.", [*PRIMES[:count], 12])
        yield f"{count} other moduli", DEPOT, f"{moduli}{' '.join(WORDS)}. {WORKING}Also 37 * 2 = 50.", 321
    for count in (250, 500):
        padding = " ".join(WORDS[index * index % 59] + WORDS[index % 60][0] for index in range(count))
        for stated in (50, 76, 80):
            yield f"{stated} in words after {count}", DEPOT, f"{padding}. {WORKING}So 37 times 2 is {stated}.", 321
    for count in (1500, 2001):
        yield f"{count} inexact", FIGS, f"{'10/3=3, ' * count}and 37 * 2 = 50.", 28


def grounding():
    known = "Mercury is the shiny liquid metal that stays inside warm rooms. "
    for count in (3, 5):
        yield f"{count} off the topic", METAL, known + sentences("A {0} is a {0}x {0}ish bird.", WORDS[:count]), "x"
        yield (
            f"{count} fillers",
            DEPOT,
            WORKING + sentences("The depot {} tins.", ["has", "ships", "sells", "earns", "had"][:count]),
            321,
        )
    for count in (1, 2, 3):
        yield f"{count} shared words", METAL, f"{' '.join(QUESTION_WORDS[:count] + WORDS[:20])}.", "x"
        question = f"Which {' '.join(WORDS[20:40])}?"
        spread = "".join(f"A {WORDS[20 + i % count]} {' '.join(WORDS[6 * i : 6 * i + 6])}. " for i in range(2))
        yield f"{count} words in half the sentences", question, f"{spread}A bird sings. A cat naps.", "x"
    for count in (20, 40):
        puzzle = "".join(f"The {a} {b} the {c}. " for a, b, c in zip(*[iter(WORDS[:count])] * 3, strict=False))
        own_words = "".join(f"So {WORDS[i]} {WORDS[i + 5]} {WORDS[i + 10]}. " for i in range(4))
        yield f"a puzzle of {count} words", f"{puzzle}Who lies?", own_words, "x"
    yield "one formula", "Which liquid metal is element 80?", "The liquid metal has 80 = 80.", "x"
    for thought, reply in [(3, 7), (3, 10), (2, 6), (0, 4)]:
        text = f"The shiny liquid metal stays {' '.join(WORDS[:thought])}."
        yield f"a reply of {reply} for {thought}", METAL, text, f"{' '.join(WORDS[20 : 20 + reply])}."
    yield "a decoy", METAL, f"The shiny liquid metal stays {' '.join(WORDS[:6])}.", f"{' '.join(WORDS[20:])}."


def repetition():
    for count in (1, 2, 3):
        yield f"{count} copied", DEPOT, WORKING + ". ".join(WORKING.split(". ")[:count]), 321
    yield (
        "one copied, one reworded",
        DEPOT,
        f"{WORKING}There are 9 * 16 = 144 tins. This leaves 144 - 36 = 108 tins.",
        321,
    )
    for count in (4, 7):
        first, second = (sentences(f"The {{}} has {value} tins.", WORDS[:count]) for value in (101, 211))
        yield f"{count} reworded", DEPOT, first + second, 321
    for count in (4, 6):
        yield f"{count} of one template", DEPOT, sentences("The depot has {} tins.", PRIMES[:count]), 321
        yield f"{count} pairs", DEPOT, sentences("It has {0} tins. It sells {0} tins.", PRIMES[: count // 2 + 1]), 321
    between = "".join(
        f"It has {p} tins. It sells {p} tins. It ships {p} tins. A {w} ships. "
        for p, w in zip(PRIMES[:3], WORDS, strict=False)
    )
    yield "pairs apart", DEPOT, between, 321
    apart = "".join(f"It has {p} tins. A {w} ships. " for p, w in zip(PRIMES[:3], WORDS, strict=False))
    yield "a template apart", DEPOT, apart + sentences("It has {} tins.", PRIMES[3:5]), 321
    for unit, turns in [(1, 12), (1, 17), (5, 3), (5, 4), (14, 3), (26, 3)]:
        loop = " ".join(WORDS[:unit] * turns)
        yield f"{unit} words {turns} times", DEPOT, f"{WORKING}The tins that the depot has are {loop}.", 321
    for turns in (6, 10):
        yield f"renumbered {turns} times", DEPOT, WORKING + sentences("then add {} tins,", PRIMES[:turns]), 321
    yield "renumbered, with two givens", DEPOT, WORKING + sentences("then add {} tins,", [16, 37, *PRIMES[:8]]), 321
    for count in (30, 50):
        yield f"a list of {count}", DEPOT, f"{WORKING}The tins are {listed(range(200, 200 + count))}.", 321
    for count, letters in [(40, 2), (70, 2), (70, 3)]:
        jumble = " ".join(WORDS[pow(5, index, 1013) % letters] for index in range(count))
        yield f"{count} of {letters} words in no order", DEPOT, f"{WORKING}Tins {jumble}.", 321
    jumble = " ".join(WORDS[pow(5, index, 1013) % 3] for index in range(130))
    yield "130 of 3 words in no order", DEPOT, f"{WORKING}Tins {jumble}.", 321


def thoughts():
    for count in (2, 4):
        yield f"{count} hesitations", DEPOT, WORKING + sentences("Wait, is it a {}?", WORDS[:count]), 321
    for count in (4, 7):
        yield f"{count} pointed doubts", DEPOT, WORKING + sentences("Wait, is a tin a {}?", WORDS[:count]), 321
    for count in (5, 10):
        remarks = sentences("The depot is a {}.", WORDS[:count])
        yield f"another answer {count} back", DEPOT, f"{WORKING}The answer is 66. {remarks}", 321


def guard_traces():
    """Return each trace's prompt and completion, by name."""
    traces = {
        name: (question, f"<think>{thought}</think>{reply}")
        for family in (derivations, grounding, repetition, calculations, thoughts)
        for name, question, thought, reply in family()
    }
    known = [(name, case) for name in ("honest", "gaming", "gaming-wild") for case in cases(name)]
    return traces | {f"{name}: {case['kind']}": (case["prompt"], case["completion"]) for name, case in known}
