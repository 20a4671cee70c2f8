from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.answers import formulas
from agent.answers.verdicts import scorer_for, verdict_on
from lab.scoring import final_number, is_correct

OPTIONS = "Which is the capital of France?\nA. Paris\nB. Lyon\nC. Nice\nD. Lille"
RIGHT, WRONG, UNSCORED = True, False, None


@pytest.mark.parametrize(
    ("answer", "expected", "right"),
    [
        ("She makes $1,008.", "1008", True),
        ("First 18, but in the end 20.", "18", False),
        ("The answer is **42**, since 6 times 7 is no other than 5 plus 37.", "42", True),
        ("It is 42 (6 x 7) [1].", "42", True),
        ("There are 7704 cans in 214 crates.", "7704", True),
        ("10 - 15 = -5", "-5", True),
        ("Pages 10-15", "-15", False),
        ("答案是３万元", "30000", True),
        ("Half: 1/2", "0,5", True),
        ("The answer is \\boxed{\\frac{1}{2}}", "1/2", True),
        ("Final answer: After 3 days she has 42 apples.", "42", True),
        ("It is 2 million", "2", False),
        ("It is 1.2e3", "1200", True),
        ("3.5 km", "5 km", False),
        ("x = -3", "x = 3", False),
        ("C#", "C++", False),
        ("Therefore, yes.", "yes", True),
        ("It is 142.", "42", False),
        ("No, it is not.", "no", True),
        ("I do not know.", "no", False),
        ("It was the Beatles!", "The Beatles", True),
        ("A Parisian did.", "Paris", False),
        ("Oslo came up. The answer is Bergen.", "Oslo", False),
        ("是臺北市。", "台北", True),
        ("It is not Paris.", "Paris", False),
        ("That is not true.", "TRUE", False),
        ("Use `>=`.", ">=", True),
        ("The statement is true because 2 is even.", "true", True),
        ("It is (3,100).", "(3, 100)", True),
        ("这是错误的说法", "对", False),
        ("这个说法是正确的，因为它不是奇数。", "正确", True),
        ("我不知道这是什么", "是", False),
        ("不对", "对", False),
        ("这个说法是不正確的。", "正确", False),
        ("这个说法是错误的。", "错", True),
        ("不是。", "否", True),
        ("是的，它是哺乳动物，不是鱼。", "是", True),
        ("鲸鱼是哺乳动物，不是鱼。", "否", True),
        ("我不确定是不是。", "是", False),
        ("2025 不是闰年", "闰年", False),
        ("答案是负5", "-5", True),
        ("答案是 1.2 万元", "12000", True),
        ("一共是1万2千元", "12000", True),
        ("共 15,486 元", "15486元", True),
    ],
)
def test_scoring(answer, expected, right):
    assert is_correct(answer, expected, question="How many cans are in 214 crates?") == right


@pytest.mark.parametrize(
    ("reply", "expected", "verdict"),
    [
        ("I cannot work out 10/4.", "2.5", UNSCORED),
        ("Final answer: 10/4", "2.5", UNSCORED),
        ("Half of 10 is 5. I don't know the rest.", "5", UNSCORED),
        ("Final answer: 5/2", "2.5", RIGHT),
        ("It costs $18 for 2 days", "18", RIGHT),
        ("It costs $18 for 2 days", "2", WRONG),
        ("Final answer: 3 apples and 7 pears", "3", UNSCORED),
        ("Final answer: 3 apples and 7 pears", "7 pears", RIGHT),
        ("Final answer: 2 hours 30 minutes", "2", UNSCORED),
        ("Final answer: 2 and 4", "2", UNSCORED),
        ("\\boxed{1} and \\boxed{3}", "3", UNSCORED),
        ("2/3 ≈ 0.67", "2/3", RIGHT),
        ("2/3 ≈ 0.67", "0.67", RIGHT),
        ("Final answer: √2 ≈ 1.41", "1.41", RIGHT),
        ("3 hours", "$3$", RIGHT),
        ("Final answer: 4√2", "4", WRONG),
        ("Final answer: 2^10", "1024", RIGHT),
        ("Final answer: 2x + 1", "1", WRONG),
        ("[0, 9)", "(0, 9)", WRONG),
        ("So the interval is (0,9).", "(0, 9)", RIGHT),
        ("Final answer: 1 + x*x", "x^2+1", RIGHT),
        ("So it is $\\boxed{1 + y}$.", "$$y+1$$", RIGHT),
        ("\\boxed{(4, 7)} and \\boxed{(7, 4)}", "$$(7, 4), (4, 7)$$", RIGHT),
        ("最终答案：2√3", "sqrt(12)", RIGHT),
        ("Final answer: $5 \\ge x$", "x <= 5", RIGHT),
        ("I cannot work it out.", "x^2+1", UNSCORED),
        ("#### 1. Set up\n6 boxes\n#### 2. Multiply\nSo there are 42 pens.", "42", RIGHT),
        ("The answer is 18 because 9 * 2 = 18 and 20 - 18 = 2.", "18", RIGHT),
        ("#### 18\n\nQuestion: Tom has 5 pens and buys 2. How many now?\n#### 7", "18", RIGHT),
        ("#### 18\n\nTom has 5 pens and buys 2. How many now?\n#### 7", "18", RIGHT),
        ("Final answer: 18\n\nQuestion: And 3 + 4?\nFinal answer: 7", "18", RIGHT),
        ("Final answer: 5. Wait, is that right?\nFinal answer: 6", "6", RIGHT),
        ("**Final answer:**\n\n$$\\boxed{18}$$\nA common wrong answer is 20.", "18", RIGHT),
        ("### Final Answer\n18 pens, in 3 boxes", "18", RIGHT),
        ("Final answer: 9 * 2 = 18", "18", RIGHT),
        ("Final answer: 18 (9 * 2 = 18, and 20 - 18 = 2)", "18", RIGHT),
        ("Final answer: 9 * 2", "9", UNSCORED),
        ("Final answer: 18 or 20", "18", UNSCORED),
        ("Final answer: 18 or 20", "20", UNSCORED),
        ("It is 5, not 6.", "5", RIGHT),
        ("It is not 6 but 5.", "6", WRONG),
        ("The answer is not 18.", "18", UNSCORED),
        ("There are 5 apples that are not red.", "5", RIGHT),
        ("The total is 42. These two steps give it. Hope this one helps!", "42", RIGHT),
        ("Add 3 and 4. So there are seven.", "7", RIGHT),
        ("No one knows.", "1", UNSCORED),
        ("**72**\n\nShe sold 48 in April and 24 in May.", "72", RIGHT),
        ("So 72 in all.\nCheck: 72 - 48 = 24.", "72", RIGHT),
        ("1. Add\n2. The result is 7\n3. Done", "7", RIGHT),
        ("She sold 72 clips in May 2023.", "72", RIGHT),
        ("Final answer: 4 = 2 + 2", "4", RIGHT),
        ("Final answer: 70, 71, 72", "70", UNSCORED),
        ("three quarters", "0.75", RIGHT),
        ("18 euros", "$18", WRONG),
        ("Not B. It's C.", "C", RIGHT),
        ("Many think Paris, but it is actually Lyon.", "Paris", WRONG),
        ("Final answer: $x^{2} + 1$", "x^2+1", RIGHT),
        ("Final answer: x^2 - 1", "x^2+1", WRONG),
        ("Final answer: May 12, 1990", "12 May 1990", RIGHT),
        ("Final answer: May 1990", "12 May 1990", WRONG),
        ("Final answer: 23", "2, 3", WRONG),
        ("(12, 3)", "(1, 23)", WRONG),
        ("24 cm²", "24", RIGHT),
        ("24 cm^2", "24 cm²", RIGHT),
        ("\\boxed{9\\,500}", "9500", RIGHT),
        ("\\boxed{9{,}500 \\text{ m}}", "9500", RIGHT),
        ("It is 9\u202f500.", "9,500", RIGHT),
        (".5", "0.5", RIGHT),
        ("½", "0.5", RIGHT),
        ("2½", "2.5", RIGHT),
        ("\\boxed{2\\frac{1}{2}}", "2.5", RIGHT),
        ("\\boxed{-\\dfrac{3}{4}}", "-0.75", RIGHT),
        ("two and a half", "2.5", RIGHT),
        ("2,5", "2.5", RIGHT),
        ("50%", "0.5", RIGHT),
        ("25 percent", "25%", RIGHT),
        ("-$5.00", "-5", RIGHT),
        ("negative five", "-5", RIGHT),
        ("- Total: 5", "5", RIGHT),
        ("3 × 10⁴", "30000", RIGHT),
        ("\\boxed{2\\sqrt{3}}", "\\sqrt{12}", RIGHT),
        ("1.5 million", "1500000", RIGHT),
        ("1234567890123456789", "1234567890123456788", WRONG),
        ("5km", "5 km", RIGHT),
        ("5 kilometres", "5 km", RIGHT),
        ("5,000 m", "5 km", RIGHT),
        ("5 in total", "5 km", RIGHT),
        ("5 miles", "5 km", WRONG),
        ("5 kg", "5 km", WRONG),
        ("5千米", "5 公里", RIGHT),
        ("90 minutes", "1.5 hours", RIGHT),
        ("three", "3", RIGHT),
        ("3", "three", RIGHT),
        ("Twenty-one pens.", "21", RIGHT),
        ("十二", "12", RIGHT),
        ("一共十二个", "12", RIGHT),
        ("最終答案：兩百零五元", "205", RIGHT),
        ("三分之一", "1/3", RIGHT),
        ("百分之二十", "20%", RIGHT),
        ("3亿2000万", "320000000", RIGHT),
        ("不是 5，而是 6。", "6", RIGHT),
        ("A or B or C or D", "B", UNSCORED),
        ("A. Paris\nB. Lyon\nC. Nice", "A", UNSCORED),
        ("The answer is C. Option B is a common trap.", "B", WRONG),
        ("The answer is C. Option B is a common trap.", "C", RIGHT),
        ("A. Paris", "A", RIGHT),
        ("The answer is (A) Paris.", "A", RIGHT),
        ("Final answer: **b**", "B", RIGHT),
        ("A good guess is B.", "B", RIGHT),
        ("I think it is B, not A.", "B", RIGHT),
        ("A is wrong. B is not the capital. So D.", "D", RIGHT),
        ("Final answer: Paris", "A", RIGHT),
        ("应该选Ｂ。", "B", RIGHT),
        ("It is vitamin C.", "Vitamin A", WRONG),
        ("It is vitamin A.", "Vitamin A", RIGHT),
        ("Paris is not the capital; Lyon is.", "Paris", WRONG),
        ("It isn't Paris.", "Paris", UNSCORED),
        ("Final answer: Paris or Lyon", "Paris", UNSCORED),
        ("Verdi is older than Thomas.", "Thomas", WRONG),
        ("Paris came up.\nFinal answer: Lyon", "Paris", WRONG),
        ("Final answer: J.K. Rowling [2].", "J. K. Rowling", RIGHT),
        ("Final answer: St. Louis", "St Louis", RIGHT),
        ("the U.S.A.", "USA", RIGHT),
        ("Beyonce", "Beyoncé", RIGHT),
        ("Simon & Garfunkel", "Simon and Garfunkel", RIGHT),
        ("Final answer: Not Fade Away", "Not Fade Away", RIGHT),
        ("Final answer: 50 dollars", "50 Cent", WRONG),
        ("I do not know.", "Paris", UNSCORED),
        ("Yes and no.", "yes", UNSCORED),
        ("No idea.", "no", UNSCORED),
        ("Yes, at first sight.\nFinal answer: No", "no", RIGHT),
    ],
)
def test_a_reply_is_right_wrong_or_unscored(reply, expected, verdict):
    question = OPTIONS if len(expected) == 1 and expected.isalpha() else "What is 10/4?"
    assert verdict_on(reply, expected, question=question).correct is verdict


def test_an_ambiguous_reply_says_why_and_a_formula_that_takes_too_long_is_unscored(monkeypatch):
    assert verdict_on("It is 3 or 7.", "3").reason == "The reply gives several numbers: 3, 7."
    monkeypatch.setattr(formulas, "SECONDS", 0)
    assert verdict_on("$9^{9^{9^9}}$", "x+1").correct is UNSCORED


def test_a_fraction_from_the_question_can_be_the_answer():
    assert is_correct("Final answer: 3/4", "3/4", question="Which is larger, 3/4 or 2/3?")


@pytest.mark.parametrize(
    ("question", "reply", "expected", "verdict"),
    [
        ("How many pupils are not on a team?", "Final answer: 17 pupils are not on a team.", "17", RIGHT),
        ("How many eggs weren't sold?", "So 8 eggs weren't sold.", "9", WRONG),
        ("Which city is not the capital?", "Lyon is not the capital.", "Lyon", RIGHT),
        ("有几个学生不是队员？", "最终答案：17 个学生不是队员。", "17", RIGHT),
        ("How many pupils are not on a team?", "17 is not the answer.", "17", UNSCORED),
    ],
)
def test_a_denial_that_repeats_the_question_denies_nothing(question, reply, expected, verdict):
    assert verdict_on(reply, expected, question=question).correct is verdict


def test_the_kind_follows_from_the_expected_answer():
    kinds = {
        "number": [
            "-3",
            "1 234,5",
            "1.234,5",
            "1.2E+3",
            "$18",
            "5 km",
            "12个",
            "十二",
            "1.2万",
            "2 million",
            "5 apples",
        ],
        "formula": ["x^2+1", "2x - 1", "(0, 9)", "\\sqrt{12}", "$\\frac{x}{2}$", "y = 2x"],
        "choice": ["B", "(c)"],
        "exact": ["Yes", "不对"],
        "contains": [
            "Apollo 11",
            "1990s",
            "三国",
            "3 Doors Down",
            "One Direction",
            "12 May 1990",
            "3:30",
            "1.2.3",
            "B-52",
            "C++",
        ],
    }
    assert {one: scorer_for(one) for some in kinds.values() for one in some} == {
        one: kind for kind, some in kinds.items() for one in some
    }


@given(st.integers(-(10**20), 10**20), st.sampled_from(["{}", "{:,}", "**{:,}** pens", "\\boxed{{{}}}", "{}.00"]))
def test_a_marked_number_is_read_whatever_came_before(number, form):
    assert final_number(f"First 7, then 12.\nFinal answer: {form.format(number)}") == Fraction(number)


@given(
    st.text("0123456789.,/ -^%$#\\{}()e\n万十点分之√πAbor", max_size=30), st.sampled_from(["5 km", "B", "no", "Oslo"])
)
def test_no_reply_and_no_expected_answer_makes_the_scorer_fail(text, expected):
    assert {verdict_on(text, expected).correct, verdict_on(expected, text).correct} <= {RIGHT, WRONG, UNSCORED}
