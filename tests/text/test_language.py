import pytest

from trace_reward.text.language import looks_english


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("There are 7 crates of 8 jars. So there are 56 jars.", True),
        ("Crates: 7. Jars per crate: 8. Total jars: 7 * 8 = 56. Final answer: 56 jars.", True),
        ("Es gibt 7 Kisten mit je 8 Gläsern. Also sind es insgesamt 56 Gläser in dem Laden.", False),
        ("Il y a 7 caisses de 8 pots. Donc il y a 56 pots en tout dans le magasin.", False),
        ("Hay 7 cajas con 8 frascos cada una, por lo que la tienda tiene 56 frascos en total.", False),
        ("Er zijn 7 kratten met elk 8 potten, dus het antwoord is 56 potten in de winkel.", False),
        ("Есть 7 ящиков по 8 банок, значит всего в магазине 56 банок. The answer is 56.", False),
        ("一共有7个箱子，每个箱子里有8个罐子，所以总共有56个罐子。", False),
        ("\\frac{7 \\times 8}{1} = \\sqrt{3136} \\cdot \\left(1 + 0 \\right) \\Rightarrow \\boxed{56} x y", None),
        ("", None),
    ],
)
def test_language(text, expected):
    assert looks_english(text) is expected
