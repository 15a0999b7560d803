"""Where tokens begin and end."""

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from skemb import BM25Ranker, FastTextClassifier, Phrases, SkipGram, TfIdf
from skemb._text import batches
from skemb._text.folding import Folding, respelling
from skemb._text.respelling import is_ordinary
from skemb._text.unspaced import COUNTS, SEQUENCES, WINDOWS
from tests._text.tokens import tokenize, tokens_of

EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
MARK = r"[\p{M}\U000e0020-\U000e007f\p{HST=V}\p{HST=T}ะาำๅະາຳຽ]"
SCRIPTS = [r"\p{Han}\p{Ideo}", r"\p{Hira}", r"\p{WB=Katakana}", r"\p{Hang}", r"\p{lb=SA}"]
UNSPACED = rf"[[{''.join(SCRIPTS)}]&&[\p{{L}}\p{{Nl}}]--{MARK}]"
PART = rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}--{MARK}--{EMOJI}]"
LETTER = rf"[{PART}--\d]"
START = rf"(?:{PART}|[+#*](?=\u20e3))"
TOKEN = regex.compile(
    rf"""
      {START} (?: {START} | [\u200c\u200d]* (?:{PART}|{MARK}) | (?<=\d)[.,⁄٫٬](?=\d) )*
      (?: (?<={LETTER}) (?: \+\+ | (?<!(?:{PART}|{MARK}).)\# ) (?!{LETTER}|[+\#*]) )?
    | \p{{RI}}{{1,2}}
    | {EMOJI} (?: {MARK} | \p{{Emoji_Modifier}} | \u200d{EMOJI} )*
    | (?P<unspaced> {UNSPACED} (?: {MARK} | [\u200c\u200d] )* )
    """.replace("[+#*]", r"[+\#*]"),
    regex.V1 | regex.VERBOSE,
)


def plain_tokens(text):
    """The specification, for text in which no two letters of unspaced scripts meet."""
    text = regex.sub(r"\p{Decomposition_Type=Fraction}", r" \g<0> ", text)
    text = respelling().apply(text).replace("\u20e3", "\u20e3 ")
    return [Folding(lowercase=True).apply(found[0]) for found in TOKEN.finditer(text)]


tricky = st.sampled_from(
    list("aZC_99 .,++#'\0\né½ﬁ１．＋℃Σİß\u0301\u0338=\xad\u200c\u200d\ufe0f\u20e3\ud800𝐀😀🏽🇩")
)
texts = st.text(tricky, max_size=30) | st.text(tricky | st.characters(max_codepoint=0xDFF))


@given(st.lists(texts, min_size=1, max_size=6))
def test_the_kernels_agree_with_a_regular_expression(documents):
    assert tokenize(documents) == [plain_tokens(text) for text in documents]


def test_every_code_point_is_split_as_the_expression_does():
    characters = map(chr, [*range(0x21000), *range(0xE0000, 0xE0200)])
    expands = {c for c, text in respelling().replacements.items() if len(text) > 1}
    is_unspaced = regex.compile(UNSPACED, regex.V1).search
    several = {c for c in expands if is_unspaced(respelling().apply(c))}
    text = " ".join(f"a{c}b,{c}" for c in characters if c not in several)
    assert tokenize([text]) == [plain_tokens(text)]


@given(st.lists(st.lists(texts | st.text(), max_size=5), min_size=1, max_size=4))
def test_token_lists_skip_only_the_splitting(documents):
    words = [map(Folding(lowercase=True).apply, tokens) for tokens in documents]
    assert tokenize(documents) == [[word for word in own if word] for own in words]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("हिन्दी किताब", "हिन्दी किताब"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("\ufeffcafe\u0301\u00a0café", "café café"),
        ("don’t don't", "don t don t"),
        ("one\u200btwo", "one two"),
        ("I like C, C++ and C#.", "i like c c++ and c#"),
        ("C/C++11 Ｃ＃ x++y A+ order#5 page.html#top", "c c++ 11 c# x y a order 5 page html top"),
        ("3.14, 1,000 or 2,5. In 1999. 2000", "3.14 1,000 or 2,5 in 1999 2000"),
        ("v1.2.3 ３．１４ 1½ 25℃", "v1.2.3 3.14 1 1⁄2 25 c"),
        ("good😍film😍😍", "good 😍 film 😍 😍"),
        ("❤️ ❤ 👍🏽👍 🇩🇪🇫🇷", "❤ ❤ 👍🏽 👍 🇩🇪 🇫🇷"),
        ("👨\u200d👩\u200d👧👨 🏳️\u200d🌈", "👨\u200d👩\u200d👧 👨 🏳\u200d🌈"),
        ("1️⃣2️⃣#️⃣ Acme™", "1⃣ 2⃣ #⃣ acme ™"),
        ("🏴\U000e0067\U000e0062\U000e007f a\U000e0067b", "🏴\U000e0067\U000e0062\U000e007f ab"),
        ("我喜欢猫吗cat", "我 我喜 喜 喜欢 欢 欢猫 猫 猫吗 吗 cat"),
        ("2019年のカメラをPythonで", "2019 年 の カメ メラ カメラ を python で"),
        ("ｹｰﾌﾞﾙ", "ケー ーブ ブル ケーブル"),
        ("부산은", "부 부산 산 산은 은 부산은"),
        ("กาแฟ", "กา กาแฟ แฟ"),
        ("ខ្មែរ", "ខ្មែ ខ្មែរ រ"),
        ("မြန်မာ", "မြန် မြန်မာ မာ"),
    ],
)
def test_worked_examples(text, tokens):
    assert tokens_of(text) == tokens


@pytest.mark.parametrize(
    ("word", "sentence", "other"),
    [
        ("上海", "他住在上海市区", "他在海上工作"),
        ("猫", "我喜欢猫和狗", "我喜欢狗"),
        ("计算机 科学", "他学习计算机科学", "他在学校算账"),
        ("连衣裙", "新款 女装连衣裙 夏季", "新款 衣服"),
        ("カメラ", "新しいデジタルカメラをください", "カラメルをください"),
        ("きれい", "このホテルはきれいです", "このホテルはいいです"),
        ("python", "PythonとJavaをつかう", "Javaをつかう"),
        ("부산", "부산은 항구다", "산부인과에 갔다"),
        ("책", "책을 읽는다", "밥을 먹는다"),
        ("กาแฟ", "ฉันชอบกาแฟร้อน", "แฟนชอบกา"),
        ("น้ำ", "ฉันดื่มน้ําเย็น", "ฉันกินข้าว"),
        ("ກາເຟ", "ຂ້ອຍມັກກາເຟຮ້ອນ", "ຂ້ອຍມັກຊາ"),
        ("កាហ្វេ", "ខ្ញុំចូលចិត្តកាហ្វេក្តៅ", "ខ្ញុំចូលចិត្តតែ"),
        ("ကော်ဖီ", "ကျွန်တော်ကော်ဖီကြိုက်တယ်", "ကျွန်တော်ရေကြိုက်တယ်"),
        ("C++", "C++ developer", "C# and C developer"),
        ("3.14", "version 3.14", "version 14.3"),
    ],
)
def test_a_word_finds_its_sentence(word, sentence, other):
    [[elsewhere, own]] = BM25Ranker().fit([other, sentence]).transform([word])
    assert own > 1.2 * elsewhere


unspaced = st.text(list("上海のでカー부산\u1100\u1161กาเ้ខ្မ်္ a。\u200c\n"), max_size=40)


@given(unspaced)
def test_without_pairs_each_letter_is_in_one_token(text):
    text = regex.sub(rf"(?<![\p{{L}}\p{{M}}]){MARK}+|\u200c", "", text, flags=regex.V1)
    text = regex.sub(rf"(?<![\p{{L}}\p{{M}}]){MARK}+", "", text, flags=regex.V1)
    tokens = tokens_of(text, purpose=SEQUENCES)
    fold = Folding().apply
    assert fold(tokens.replace(" ", "")) == fold(regex.sub(r"[\s。]", "", text))


@given(*[st.text(list("上海天カメラ부산のでกแฟ"), min_size=size) for size in (0, 2, 0)])
def test_the_pairs_of_a_word_are_in_any_sentence_that_holds_it(before, word, after):
    before, word = before.rstrip("แ"), word.replace("แ", "แฟ")
    [own, sentence] = tokenize([word, before + word + after])
    assert {token for token in own if len(token) == 2} <= set(sentence)


@pytest.mark.parametrize(
    "text", ["我们 喜欢 中华人民共和国", "私 は スマートフォンケース を 食べる", "ฉัน ชอบ กาแฟ"]
)
@pytest.mark.parametrize("space", [" ", "  ", "\t", "\u3000"])
def test_words_that_are_cut_out_with_spaces_are_kept(text, space):
    texts = [text.replace(" ", space) + "\n"] * 3
    assert set(SkipGram(epochs=1).fit(texts).vocabulary_) == set(text.split())
    assert Phrases().fit_transform(texts)[0] == text.split()
    [tokens] = tokenize(texts[:1], purpose=COUNTS)
    assert all(tokens.count(word) >= 1 for word in text.split())
    assert set(TfIdf().fit(texts).vocabulary_) >= set(text.split())


def test_a_line_or_a_clause_is_no_word():
    assert "喜欢" in tokenize(["我喜欢猫\n你呢\n"], purpose=WINDOWS)[0]
    assert "မာ" in tokenize(["မြန်မာ စာ"], purpose=WINDOWS)[0]
    assert "រ" in tokenize(["ភាសា\u200bខ្មែរ"], purpose=WINDOWS)[0]
    assert "喜欢" in tokenize(["他说 我们大家都很喜欢这只猫 对吗"], purpose=WINDOWS)[0]


def test_texts_that_differ_by_an_emoji_can_be_told_apart():
    texts, labels = ["the film 😍", "the film 😡"] * 10, ["good", "bad"] * 10
    assert FastTextClassifier(random_state=0).fit(texts, labels).score(texts, labels) == 1


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_the_pieces_of_a_long_document_part_no_token(n_jobs, monkeypatch):
    parts = ["3.14", "1,000", "C++", "我喜欢猫。", "ﷺ", "👍🏽", "a,b", "１，０００"]
    text = " ".join(np.random.default_rng(0).choice(parts, 2000))
    expected = tokenize([text, text.split()])
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 50)
    assert tokenize([text, text.split()], n_jobs) == expected


@pytest.mark.parametrize("text", ["ﷺ", "㍿", "𠀀𠀁𠀂の ", "上海天 ", "!", "㌖"])
def test_the_buffers_hold_the_texts_that_grow_most(text):
    once = tokenize([f"| {text * 3} |"], marks_breaks=True)[0]
    assert len(tokenize([text * 3000], marks_breaks=True)[0]) > 500 * (len(once) - 2)


def test_a_character_is_respelled_wherever_it_stands_in_a_block():
    ordinary = [chr(point) for point in range(0x3000) if is_ordinary.py_func(point)]
    text = " ".join(f"a{c}1" for c in ordinary)
    assert tokenize([text]) == [plain_tokens(text)]
    texts = [f"{'a' * size}½" for size in range(1, 200)]
    assert tokenize(texts) == [[text[:-1], "1⁄2"] for text in texts]
