from random import Random

import pytest

from harness import sample_texts
from tamiz_models.text.normaliser import normalise, trace
from tamiz_models.training.disguises import DISGUISES


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("fish &amp;amp; chips &#105;&#x64;iot", "fish & chips idiot"),
        ('<p>id<b>io</b>t<br/>two <a href="https://example.org">link</a></p>', "idiot two link"),
        ("**idiot** and ~~fool~~ ||clown|| [b]x[/b]", "idiot and fool clown x"),
        ("see https://example.org/a?b=1 now", "see url now"),
        ("看https://example.org/a你是猪", "看 url 你是猪"),
        ("@ann @bob_7@example.social hello", "@user hello"),
        ("#GoAwayLoser #youareanidiot #no_way", "Go Away Loser you are an idiot no way"),
        ("nice :) love <3 .|.", "nice 🙂 love ❤ 🖕"),
        ("stuuuupid asssss goooood!!!!!!", "stupid ass good!!!"),
        ("i\u200bd\u00adi\u2066o\ufefft\x00", "idiot"),
        ("you \u202etoidi\u202c", "you idiot"),
        ("ｉｄｉｏｔ 𝓲𝓭𝓲𝓸𝓽 ɪᴅɪᴏᴛ ⓘⓓⓘⓞⓣ 🅸🅳🅸🅾🆃", "idiot idiot idiot idiot IDIOT"),
        ("i̶d̶i̶o̶t̶ ídíót cafe\u0301", "idiot idiot café"),
        ("🇮\u200b🇩\u200b🇮\u200b🇴\u200b🇹", "idiot"),
        ("yоu аrе а ѕtuрid аѕѕ", "you are a stupid ass"),
        ("y0u 4r3 4n 1d10t", "you are an idiot"),
        ("sh!t, @sshole! a$$", "shit, asshole! ass"),
        ("what a s t u p i d idea", "what a stupid idea"),
        ("i.d.i.o.t m-o-r-o-n id.iot", "idiot moron idiot"),
        ("y o u   a r e   a n   i d i o t", "you are an idiot"),
        ("ㅂㅕㅇㅅㅣㄴ ㅇㅓㅂㅅㅇㅓ ㄱㅗㅏ 시바ㄹ", "병신 없어 과 시발"),
        ("\u1107\u1161\u1107\u1169", "바보"),
        ("시.발 병1신", "시발 병신"),
        ("傻*逼，傻 逼", "傻逼,傻逼"),
        ("你是個廢物", "你是个废物"),
        ("  a \n\t b ", "a b"),
    ],
)
def test_undoes_disguises(written, read):
    assert normalise(written) == read


@pytest.mark.parametrize(
    "text",
    [
        "Привет, как дела? Он вынес сор и сел у окна",
        "Καλημέρα, τι κάνεις;",
        "Bugün hava çok sıcak, kapıyı açar mısın",
        "a 4x4, C3PO, R2D2 and the U.S.A.",
        "at 5am on the 1st, an mp3 on my Galaxy A55 or iPhone5 costs $100",
        "Henry VIII wrote a well-known e-mail, e.g. about C# and #1",
        "el año pasado fui a Perú y a Chile, però no",
        "if a < b and <you idiot> then snake_case_name * 2",
        "write to ann@example.org",
        "ㅋㅋㅠㅠ 아ㅅㅂ 다시 발표 할 수 없어요",
        "你好,世界。我有3个苹果",
        "🇪🇸 👍🏿 🖕",
        "नमस्ते दुनिया",
    ],
)
def test_leaves_ordinary_text_alone(text):
    assert normalise(text) == text


def test_maps_offsets_back_and_names_what_it_undid():
    text = "<b>hey</b> &amp; 𝓲\u200b𝓭𝓲𝓸𝓽 #BigLoser"
    traced = trace(text)

    def original(word):
        start = traced.text.index(word)
        return text[slice(*traced.original(start, start + len(word)))]

    assert [original(word) for word in ("hey", "&", "idiot", "Loser")] == [
        "hey",
        "&amp;",
        "𝓲\u200b𝓭𝓲𝓸𝓽",
        "Loser",
    ]
    assert {"markup", "unusual characters", "hashtags"} <= set(traced.undone)


def test_offsets_are_ordered_and_inside_the_original_for_any_text():
    rng, texts = Random(1), sample_texts()
    bits = [
        *"ab1!@#$&;<>*_ .-\n\u202e\u200b\u0301\ud800İßㅂㅏ가傻ﷺ🇫аé",
        "&lt;",
        "<b>",
        "http://",
        ":)",
        "\u1107",
    ]
    for round_ in range(4000):
        text = "".join(rng.choices(bits, k=rng.randrange(25))) if round_ % 2 else rng.choice(texts)
        for disguise in rng.sample(DISGUISES, 2):
            text = disguise(text, rng) if "\ud800" not in text else text
        traced = trace(text)
        assert traced.text == normalise(text)
        assert len(traced.starts) == len(traced.ends) == len(traced.text)
        assert list(traced.starts) == sorted(traced.starts), text
        assert all(0 <= a < b <= len(text) for a, b in zip(traced.starts, traced.ends, strict=True))
        traced.text.encode()
