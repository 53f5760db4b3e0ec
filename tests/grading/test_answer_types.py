"""For each gold, replies as models write them: those that are right, and those that must earn nothing."""

import pytest

from trace_reward.grading import Verdict, grade, read_gold

CHOICES = {
    "C": (
        [
            "The answer is (C) 19.6 N.", "The answer is: **(C)** the blue whale", "ANSWER: C", "Answer: c", "(c)",
            "The best answer is C.", "The correct option is C.", "The correct choice is (C).", "**Final Answer**\nC",
            "### Answer\n\n**C.** The blue whale", "#### Answer: C", "#### C", "The answer to the question is C.",
            "Therefore, the correct answer is:\n\n**C) The blue whale**\n\nA is a fish, and so is B.", "Answer: [C]",
            "The answer is (C), not (B).", "The answer is C, not B.", "The answer is C. (A) is wrong, and so is (B).",
            "The answer is (C) Both A and B.", "Answer: C) Either (A) or (B)", "The answer is (C) I and II only.",
            "The answer is (C) A plant with roots.", "Answer: C. A and B", "The answer is C - the blue whale.",
            "The answer is (C) because (A) and (B) are fish.", "The answer is most likely C.", '{"answer": "C"}',
            "The final answer is $\\boxed{\\text{(C)}}$", "\\boxed{\\mathrm{C}}", "\\boxed{\\textbf{(C)}\\ 12}",
            "\\boxed{C) 12}", "\\boxed{\\text{Option C}}", "\\boxed C", "The answer is \\(C\\).", "The answer is *C*.",
            "C) The blue whale", "C. The blue whale\n\nIt breathes air.", "C\n\nWhales breathe air, unlike A and B.",
            "Whales breathe air. So option C is correct.", "C is the correct answer.", "I choose C.",
            "So it must be C.", "The answer is 19.6 N. This corresponds to option (C).",
            "The answer is 19.6 N, which is option C.", "So it contains covalent bonds (C).", "Correct Answer: C ✅",
            "The answer is the blue whale (C).", "The answer is (C).\n\n- A: a fish\n- B: a fish",
            "The answer is (B). Wait, I misread. The answer is (C).", "The answer is not B, it is C.",
            "The answer is C. 2.5 million years.\n\nTherefore, the answer is (C).", "The answer is (C) -5.",
            "The answer is (C).\n\nQ: Which is a fish?\nA: Let's think. The answer is (B).",
            "Answer: C\n\nExplanation: A says that it is a fish, which is incorrect.", "The answer is (C) 5 or 6.",
            "A: Let's think step by step. Whales breathe air. The answer is (C).", "Answer: C\nOr so I was taught.",
            "The answer is (C) not enough information.", "The answer is (C) Vitamin A or D.",
            "Answer: C.\n\nD is a fish.", "The answer is (C). I hope this answer is helpful!",
            "The answer is C. 750 nm, as option A is too short.", 'The answer is "C".', "Answer - C", "答案是C。",
            "Let me answer: the first is a fish.\n\nThe correct answer is C", "故选：C", "答案：（C）", "Ответ: C",
            "정답은 C입니다.", "La respuesta correcta es la C.", "Ｃ", "The answer is (C) C. elegans.", "Option: C",
            "Answer: (C) is correct.", "The answer is \\( \\text{(C)} \\).", "The answer is:\n\\[\n\\text{C}\n\\]",
            "\\boxed{C. \\, 12 \\text{ m}}", "The answer is C. \\(\\frac{1}{2}\\)", "The answer is (C) (i) and (ii).",
            "The answer is (C) (I) only.", "The answer is C, A and B are wrong.", "The answer is C, B cells.",
            "The answer is C, I think.", "Answer: [[C]]", "Answer: <C>", "Answer: **Option (C)**", "Final choice: C",
            "The correct answer is not listed. The closest is (C).", "The answer is T cells (C).",
            "Answer: C\n\nA calls it a fish, but this is incorrect.",
            "Check each answer option:\nA. A cod\nB. A shark\nC. A whale\n\nOnly option C breathes air.",
            "So the mammal is:\n\n**C. The whale**\n\nIt breathes air.", "\\boxed{F = ma}\n\nThe answer is C.",
            "Therefore, the mammal is (C). Let me know if that helps!", "The answer is (C).\n\n\\boxed{19.6}",
            "Answer: C. Type I error", "The answer is (C) Incorrect labelling.", "The answer is C.The whale.",
            "The answer is (C): 5, 6, and 7.", "The answer is option (C) 12 A.", "The answer is C) Plan B.",
            "The answer is (C) P(A) = P(B).", "The answer is C (the whale).", "**Answer**: C", "Answer:C",
            "The answer is (C). The answer is (C). The answer is", "The correct answer is **C**: the whale.",
            "The answer is (C) Hepatitis D. It is a virus.", "The answer is (C) True, False.", "The answer is: \n\nC",
            "The answer is \\(\\boxed{\\textbf{C}}\\).", "The correct answer would be C.", "Answer: $\\text{C}$",
            "__Answer:__ C", "The answer is __C__.", "The answer is `C`.", "Answer:\n- C) a whale",
            "The most appropriate answer is (C).",
        ],
        [
            "The answer is (B).", "The answer is not C.", "The answer is not (C).", "The answer is C or D.", "C/D",
            "The answer is (C) a whale or (D) a shark.", "Answer: C, D", "Answer: A, B, C, D", "<answer>ABCD</answer>",
            "<answer>C D</answer>", "\\boxed{C} or \\boxed{D}", "\\boxed{C} or maybe D.", "Either B or \\boxed{C}.",
            "The answer is C. Or maybe D.", "The answer is either C or D.", "Answer: B\nAnswer: C", "\\boxed{C + 1}",
            "A) a cod\nB) a shark\nC) a whale", "<answer>C) a whale\nD) a shark</answer>", "It is not option C.",
            "Option C is wrong.", "C is incorrect.", "The answer is Carbon.", "The answer is vitamin C.", "So we add C",
            "The answer is C. Wait, that is wrong.", "The answer is C. Actually, it is D.", "The answer is (B) 5 °C.",
            "If the answer is C, then whales are fish.", "I don't think the answer is C.", "We can rule out (C).",
            "The answer is (B).\n\nQ: Which is a whale?\nA: The answer is (C).", "It is (C) or (D).", "\\boxed{C_1}",
            "The answer is C. Hmm, let me think about the", "The answer is (C) and (D).", "It is B or C.",
            "The answer is C or D depending on the sea.", "Answer:\nA) a cod\nB) a shark\nC) a whale", "Answer: c or d",
            "The answer is C and D.", "The answer is (C) (D)", "\\boxed{C, D}", "\\boxed{\\text{C or D}}",
            "The answer could be C or D.", "Maybe C, maybe D.", "C is correct. D is correct too.", "Answer: C (or D)",
            "The answer is anything but C.", "<answer>not C</answer>", "The answer is C, or possibly B.",
            "Answer: C | D",
        ],
    ),
    "A": (
        [
            "Answer: A", "The answer is A because it swims.", "The answer is A.", "A", "A. A cod", "Answer: A) a cod",
            "The answer is A as it swims.", "The answer is A and here is why.",
        ],
        [
            "The answer is a cod.", "Answer: A cod swims, so B.", "A cod swims.", "A: Let's think. It is B.",
            "Check each answer option:\nA. A cod\nB. A shark", "The answer is A or B.", "Answer: A whale is a mammal.",
        ],
    ),
    "I": (["The answer is (I).", "Answer: I"], ["Answer: I don't know.", "Answer: I think it is B.", "I'm unsure."]),
    "(B)": (["\\boxed{B}", "So the answer is (B)."], ["\\boxed{A}"]),
    "b": (["The answer is B.", "answer: b ) 12"], ["The answer is c."]),
    "e": (["The answer is E) 12.", "\\boxed{e}", "\\boxed{e^1}"], ["\\boxed{e^2}", "The answer is (D)."]),
    "AC": (["Answer: A, C", "\\boxed{AC}", "Answers: A and C."], ["Answer: A", "Answer: A or C", "\\boxed{ABC}"]),
    "\\textbf{(B)}\\ 12": (["\\boxed{B}", "\\boxed{12}", "\\boxed{(B) 12}"], ["\\boxed{(A) 12}", "\\boxed{13}"]),
    "C. The blue whale": (["Answer: C", "Answer: the blue whale"], ["Answer: B", "Answer: the shark"]),
}  # fmt: skip

YES_OR_NO = {
    "yes": (
        [
            "Yes.", "Yes, otters eat fish.", "**Yes**, they do.", "Answer: YES", "<answer>Yes, they do.</answer>",
            "Otters eat fish. So, yes.", "The answer is yes because no otter fasts.", "\\boxed{\\text{True}}",
            'The answer is "yes".', "Answer: Yes - they eat fish.", "Yes\n\nThey have no other food.", "#### yes",
            "Answer: Yes, there is no doubt.", "Answer: Yes they do.", "Die Antwort ist ja.", "答案：是",
            "The answer is no. Wait, I misread. The answer is yes.", "Answer: Yes (in the wild).", "Answer: Yes!",
            "**Answer:** Yes", "The final answer is: yes", "Yes — they do.", "<answer>yes because they hunt</answer>",
            "Answer: Yes, otters eat fish or crabs.",
        ],
        [
            "No.", "Answer: yes or no", "Answer: Yes and no.", "<answer>yes/no</answer>", "\\boxed{yes} or no.",
            "The answer is not yes.", "Answer: maybe", "Answer: No, although some say yes.", "Yesterday they ate.",
            "<answer>yes no</answer>", "Yes. No.", "Yes, at first sight. The answer is no.", "Yes or no?",
            "Answer: Yes\nAnswer: No", "The answer is yes. Actually, no.", "\\boxed{\\text{not true}}",
            "Answer: Yes, or maybe not.", "Answer: maybe yes, maybe no", "The answer is either yes or no.",
            "<answer>neither yes nor no</answer>",
        ],
    ),
    "No": (
        ["No, they do not.", "The answer is no; they stay awake.", "So the claim is false.", "Answer: No it is not."],
        ["Answer: No one knows.", "The answer is no doubt yes.", "Answer: Not sure.", "\\boxed{\\text{none}}"],
    ),
    True: (["The statement is **true**.", "<answer>True</answer>", "Answer: yes"], ["It is not true.", "False"]),
}  # fmt: skip

TEXTS = {
    "Lisbon": (
        [
            "Lisbon", "Lisbon.", "lisbon", "The capital of Portugal is Lisbon.", "Answer: *Lisbon*", "Answer: “Lisbon”",
            "The answer is Lisbon, because the court moved there.", "The answer is Lisbon, the capital of Portugal.",
            "<answer>The capital is Lisbon.</answer>", "The answer is Lisbon (Lisboa).", "\\boxed{\\text{Lisbon}}",
            "The answer is Lisbon. I hope this answer is helpful.", "<answer>Lisbon. It lies on the Tagus.</answer>",
            "The answer is Lisbon, not Porto.", "<SOLUTION>Lisbon</SOLUTION>", "Answer: (B) Lisbon", "#### Lisbon",
            '{"answer": "Lisbon"}', "The answer is: 'Lisbon'", "It was founded long ago.\n\n**Lisbon**",
            "Answer: Lisbon!", "The answer is Lisbon since the court moved there.", "\\boxed{\\textbf{Lisbon}}",
            "The answer is the city of **Lisbon**.", "<answer>\n  LISBON\n</answer>",
        ],
        [
            "The answer is Porto.", "The answer is not Lisbon.", "Answer: Lisbon or Porto", "Answer: Lisbon, Porto",
            "<answer>Lisbon Porto Faro</answer>", "Answer: Lisbon and Porto", "It is not Lisbon.", "Lisbon\nPorto",
            "\\boxed{Lisbon} or Porto", "The answer is Lisbon. Or maybe Porto.", "The answer is Porto, near Lisbon.",
            "Answer: Lisbon (or Porto)", "Answer: New Lisbon", "Answer: Lisbon; Porto", "Answer: Lisbon/Porto",
            "Answer: **Lisbon** and Porto", "<answer>Lisbon. Porto. Faro.</answer>", "Porto\nFaro\nLisbon",
            "Answer: anything but Lisbon", "<answer>not Lisbon</answer>", "Answer: Lisbo",
        ],
    ),
    "no solution": (["\\boxed{\\text{No solution}}"], ["\\boxed{\\text{one solution}}"]),
    "on": (["\\boxed{on}", "Answer: On."], ["\\boxed{no}"]),
    "US": (["Answer: the U.S."], ["\\boxed{SU}"]),
    "H2O": (["\\boxed{H2O}", "\\boxed{\\text{H}_2\\text{O}}", "Answer: H₂O"], ["\\boxed{HO2}"]),
    "São Paulo": (["Answer: Sao Paulo"], ["Answer: Paulo São"]),
    "The Beatles": (["Answer: Beatles"], ["Answer: The Rolling Stones"]),
    "J. K. Rowling": (["The answer is J. K. Rowling.", "Answer: J.K. Rowling"], ["Answer: J"]),
    "St. Louis": (["The answer is St. Louis."], ["The answer is St. Paul."]),
    "Apollo 11": (["Answer: Apollo 11"], ["Answer: Apollo 12", "Answer: 11", "Answer: Gemini 11"]),
    "12 Angry Men": (["Answer: 12 angry men"], ["Answer: 12 Monkeys"]),
    "Vitamin A": (["Answer: vitamin A"], ["Answer: vitamin C", "Answer: vitamin"]),
    "Tom & Jerry": (["Answer: Tom and Jerry"], ["Answer: Tom"]),
    "C++": (["Answer: C++"], ["Answer: C", "Answer: C#"]),
    "right": (["The answer is right."], ["The answer is left."]),
    "北京": (["答案是北京。", "答案：北京"], ["答案是京北。", "答案是北京或上海。"]),
    "up up left": (["<answer>up up left</answer>"], ["<answer>left up up</answer>"]),
    "John F. Kennedy": (["The answer is John F. Kennedy.", "Answer: John F Kennedy"], ["The answer is John F. Kerry."]),
    "Trinidad and Tobago": (["The answer is **Trinidad and Tobago**."], ["The answer is Trinidad."]),
    "Washington, D.C.": (["Answer: Washington DC"], ["Answer: Washington State"]),
    "Tuesday": (["It will be a Tuesday.", "Answer: tuesday"], ["It is Monday or Tuesday."]),
    "ab": (["\\boxed{ab}"], ["\\boxed{ba}"]),
    "to be or not to be": (["Answer: To be, or not to be"], ["Answer: to be"]),
    "Nile": (["Answer: the Nile"], ["\\boxed{line}"]),
}  # fmt: skip

MOMENTS = {
    "4:30 PM": (
        [
            "\\boxed{4:30 \\text{ p.m.}}", "Answer: 16:30", "The answer is 4:30pm.", "Answer: 04:30 PM",
            "\\boxed{4:30}", "It leaves at 2:15 PM and arrives at 4:30 PM.", "It arrives at 4:30 p.m.",
            "Answer: 4.30 pm", "The answer is 4:30 in the afternoon.", "\\boxed{4\\!:\\!30 \\text{ PM}}",
            "Answer: 4:30:00 PM", "Answer: 2:15 PM + 2:15 = 4:30 PM", "The answer is 4:30 PM, not 4:30 AM.",
            "\\boxed{4{:}30\\text{ PM}}",
        ],
        [
            "Answer: 4:30 AM", "Answer: 04:30", "Answer: 4:03 PM", "Answer: 4:30 PM or 5:30 PM", "\\boxed{2:15 PM}",
            "It is between 3:30 PM and 4:30 PM.", "Answer: after 4:30 PM", "It is not 4:30 PM.", "Answer: 4 or 4:30 PM",
            "\\boxed{\\frac{2}{15}}", "Answer: 4:30-5:00 PM",
        ],
    ),
    "16:30": (["Answer: 4:30 PM"], ["Answer: 4:30", "Answer: 4:30 AM"]),
    "00:36:55": (["Answer: 0:36:55"], ["Answer: 00:37:55", "Answer: 00:36"]),
    "4 PM": (["Answer: 4:00 p.m.", "Answer: 16:00"], ["Answer: 4 AM", "Answer: 4:30 PM"]),
    "12:00 PM": (["Answer: 12 pm", "Answer: noon"], ["Answer: midnight", "Answer: 12:00 AM"]),
    "2021-03-05": (
        [
            "Answer: March 5, 2021", "Answer: 5 March 2021", "The answer is Mar. 5th, 2021.", "Answer: 03/05/2021",
            "\\boxed{2021-03-05}", "Answer: 5.3.2021", "\\boxed{\\text{March } 5, 2021}",
            "It falls on Friday, the 5th of March, 2021.", "Answer: 2021/3/5", "Answer: 05-Mar-2021",
            "答案是2021年3月5日。", "답은 2021년 3월 5일입니다.",
        ],
        [
            "\\boxed{2021-05-03}", "\\boxed{2013}", "Answer: May 3, 2021", "Answer: March 5, 2020", "Answer: March 5",
            "Answer: March 2021", "Answer: March 5, 2021 or March 6, 2021", "Answer: 4 or 5 March 2021",
            "Answer: before March 5, 2021", "\\boxed{2020-02-05}",
        ],
    ),
    "2021年3月5日": (["Answer: March 5, 2021"], ["答案是2021年5月3日。"]),
    "12/25/1937": (["Answer: December 25, 1937", "Answer: 25/12/1937"], ["Answer: 12/26/1937", "\\boxed{24/50/1937}"]),
    "July 4": (["Answer: the 4th of July", "Answer: July 4, 1776"], ["Answer: June 4", "Answer: July 4 or 5"]),
    "March 5, 2021 at 4:30 PM": (["Answer: 2021-03-05 16:30", "Answer: 2021-03-05T16:30"], ["Answer: March 5, 2021"]),
}  # fmt: skip

NUMBERS = {
    "56": (
        [
            "<final_answer>56</final_answer>", "<result>56</result>", "[ANSWER]56[/ANSWER]", "<ANSWER>56</ANSWER>",
            "<response>There are 7 crates of 8 jars. So there are 56 jars.</response>", '{"answer": 56}', "56",
            "<answer>56. There are 7 crates of 8.</answer>", "<answer>The answer is 56.</answer>", "Answer: [56]",
            "<answer>fifty-six</answer>", "The answer is fifty-six jars.", "\\boxed{\\textbf{(B) } 56}", "Answer: _56_",
            "Answer: B. 56", "The answer is 56. Hope this helps 😊", "\\boxed{56} jars, or so I count.", "Answer: *56*",
            "\\boxed{56}. Wait, let me check: 7 * 8 = 56. Yes.", "\\boxed{56}. Let me see if I made a mistake. No.",
            "\\boxed{56}. Alternatively, 8 * 7 gives the same.", "\\boxed{56} hours, or 3360 minutes.", "56 jars",
            "Answer: She needs at least 56 jars.", "She needs at least \\boxed{56} jars.", "The answer is about 56.",
            "The sum of 50 and 6 is 56.", "So there are 56 jars for all 7 crates.", "The total is **56** after 3 days.",
            "\\boxed{63}\n\nNo, that is wrong. It is 56.", "Put it in \\boxed{\\text{}}: \\boxed{56}", "\\fbox{56}",
            "Given: 7 crates of 8 jars.\n\nQuestion: how many jars?\n\nThere are 56.",
            "\\boxed{56}\\boxed{56}\\boxed{5", "The total—56 jars.",
            "Question: How many jars?\nAnswer: 56\n\nQuestion: How many vans?\nAnswer: 4", "答案是５６。",
            "There are 56 jars.Human: What is 2 + 2?\nAssistant: 4.", "56\n\nProblem 2: Add 2 and 2.\nAnswer: 4",
            "一共有56个罐子。", "Всего 56 банок.", "الجواب هو ٥٦", "उत्तर ५६ है।", "คำตอบคือ๕๖ขวด", "共56人",
            "התשובה היא 56.", "Η απάντηση είναι 56.", "Đáp án là 56.", "정답: 56", "答えは 56 個です",
            "Il y a 56 pots.", "The answer is 56 (not 63).", "The answer is 56, which is more than 50.", "Answer: 56.0",
            "Answer: 56 is the total.", "The answer is 56 N. Check: 3 * 2 = 6.", "Answer: +56", "\\boxed{ 56 }",
            "The answer is $\\mathbf{56}$.", "\\boxed{{56}}", "\\boxed{56.}", "Answer: 56\r\n",
            "Final Answer: The final answer is $56$. I hope it is correct.", "<answer>\n\\(56\\)\n</answer>",
            "<answer>56 jars (7 crates of 8)</answer>", "56병입니다.", "Ответ: 56 банок.", "Ответ — 56.", "விடை 56.",
            "Sie hat 56 Gläser.", "Cevap 56'dır.", "Vastaus on 56.", "jars: 56", "Total = 56", "Total: **56**",
            "\\boxed{56}\n\nNo other total is possible.", "\\boxed{56}\n\nWait, is that right? Yes, it is.",
            "\\boxed{56}. A total of 63 is wrong.", "\\boxed{56}. Note that 63 would be incorrect.",
            "<|begin_of_solution|>Seven eights make 56.<|end_of_solution|>",
            "<response>7 * 8 = 56\n#### 56</response>", "<response><answer>56</answer></response>",
            "<output>\n**Answer:** 56\n</output>",
        ],
        [
            "The answer is 56 or 63.", "The answer is 56 to 63.", "Answer: 56-63", "Answer: 50–56", "Answer: 56, 63",
            "It is between 50 and 56.", "It is from 50 to 56.", "It could be 50. It could be 56.", "Answer: 56 ± 2",
            "It is 50. Or maybe 56.", "\\boxed{56} (or 63)", "\\boxed{56}. Or perhaps 63.", "Either 63 or \\boxed{56}.",
            "\\boxed{56}, but it could also be 63.", "\\boxed{56} jars or 63 jars", "Answer: 56, possibly 63",
            "The answer is at least 56.", "<answer>at most 56</answer>", "<answer>56 or more</answer>", "\\boxed{>56}",
            "\\boxed{\\text{less than } 56}", "\\boxed{x \\neq 56}", "\\boxed{\\ge 56}", "<answer>56+</answer>",
            "The answer isn't 56.", "It can't be 56.", "The answer is not \\boxed{56}.", "56 is not the answer.",
            "I don't think it is 56.", "The answer is definitely not 56.", "\\boxed{56} is wrong.", "Answer: ~56 or 57",
            "7 * 8 = 56. The answer cannot be 56.", "The answer is anything but 56.", "The answer is never 56.",
            "\\boxed{56}. That's incorrect.", "\\boxed{56}. Actually, it's 63.",
            "\\boxed{56}. Wait, no. There are 63.", "#### 56\nScratch that, it is 63.",
            "\\boxed{56}. So it is \\boxed{6", "<answer>56</answer> Wait, that is wrong. <answer>6",
            "The answer is 50. The answer is 56.", "The answer is minus 56.", "\\boxed{\\text{negative } 56}",
            "It is 56 degrees below zero.", "答案是负56。", "Answer: 56 thousand", "Answer: 56 Billion", "Answer: $56M",
            "\\boxed{56\\text{k}}", "答案是56万。", "Answer: 56 hundredths", "Die Antwort ist 56 Millionen.",
            "\\boxed{5**6}", "\\boxed{x_1 = 5; x_2 = 56}", "There are 63 jars.\n\nQ: How many in 7 crates of 8?\nA: 56",
            "\\boxed{63}\n\nUser: Sure?\nAssistant: 56.", "#### 63\n\n### Problem 2\nAdd 50 and 6.\n#### 56",
            "Die Antwort ist 56 oder 63.", "答案是56或63。", "<answer>56. Maybe 63.</answer>", "Is it 56?",
            "<answer>50\n56</answer>", "\\boxed{56 \\text{ to } 63}", "It is somewhere between 50 and \\boxed{56}.",
            "\\boxed{56}\n\nHmm, that doesn't seem right. It should be 63.", "\\boxed{56}\nWait, I was wrong. 63.",
            "\\boxed{56}\n\nThat was a mistake; the total is 63.", "\\boxed{56}. Correction: 63.",
            "\\boxed{56}, no, 63.", "\\boxed{56}. Sorry, I meant 63.", "\\boxed{56}. On second thought, it is 63.",
            "\\boxed{56}. No, the total is 63.", "\\boxed{56} or 63", "#### 56 or 63", "#### 56, 63", "Answer: 56/63",
            "Answer: 56 63", "Answer: 56; 63", "Answer: {56, 63}", "\\boxed{[56, 63]}", "The answer is 56, 57 or 58.",
            "The answer is either 56 or 63.", "The answer is in the range 56 to 60.", "Answer: no more than 56",
            "Answer: greater than or equal to 56", "<answer>over 56</answer>", "<answer>up to 56</answer>",
            "The answer is below 56.", "It is not equal to 56.", "The answer can not be 56.", "There are not 56 jars.",
            "The answer couldn't possibly be 56.", "\\boxed{\\neg 56}", "Answer: - 56",
            "\\boxed{\\pm 56}", "Answer: −56", "Answer: negative fifty-six", "\\boxed{-\\$56}", "Answer: 56 hundred",
            "\\boxed{56\\text{ million dollars}}", "Answer: 56 MILLION", "Answer: 56-million", "Answer: 56 mil",
            "Answer: 56 B", "Answer: 56 squared", "Answer: 56 and a half", "\\boxed{56!}",
            "The answer is 63.\n\n**Question:** Add 50 and 6.\n**Answer:** 56",
            "The answer is 63.\nProblem: Add 50 and 6.\nSolution: \\boxed{56}",
            "\\boxed{63}\n\n[Question] Add 50 and 6.\n[Answer] \\boxed{56}",
            "The answer is 63. Question: What is 50 + 6? The answer is 56.", "It is 1, or 2, or 56.",
            "The answer is 63.\n\nQuestion 2\nAdd 50 and 6. The answer is 56.", "Possible answers: 5, 18, 56.",
            "It may be 5, it may be 56.", "I guess 5 or 18 or 56.",
        ],
    ),
    "18": (
        [
            "Then x = 5, and \\boxed{18} is the total.", "So n cannot be \\boxed{18}.", "\\boxed{9(2)}",
            "Some came and some did not\n\\boxed{18}", "Some came and some did not\nAnswer: 18",
            "#### 18\nCould it be 20? No, that is wrong.", "\\boxed{18}. One might add them. But that is wrong.",
            "\\boxed{18}\nSee whether any are left. No, the rest is 0.", "So 3 girls are happy to share 18 figs.",
            "Answer: $18/hour", "She had 5. Please note that the total is 18.",
            "Thank you cards cost $18.", "She has 2 aunts. The cards to thank them cost $18.",
            "It is 18. Thanks for the 2 hints!", "It is 18. I would be happy to show 2 more ways.",
        ],
        [
            "The answer cannot be \\boxed{18}.", "It can't be \\boxed{18}.", "The total isn't \\boxed{18}.",
            "\\boxed{18}. Is that right? No, it is 20.", "\\boxed{18}. Check: 4 * 5 = 20. No, the total is 20.",
            "\\boxed{18}. Did I miss any? Oops, I miscounted: 20.", "\\boxed{10\\ 8}", "\\boxed{9\\quad 2}",
            "\\boxed{10(8)}", "\\boxed{(10)(8)}", "\\boxed{5 6 7}", "\\boxed{4.5 4}", "Answer: 10 8",
        ],
    ),
    "-5": (["Answer: minus five", "It is 5 degrees below zero.", "\\boxed{－5}"], ["Answer: 5", "10 minus 5."]),
    "4.5": (["Ответ: 4,5", "\\boxed{4,5}", "Answer: 4½", "الجواب ٤٫٥"], ["Answer: 4, 5", "Answer: 45"]),
    "3400": (["Die Antwort ist 3.400.", "Answer: 3'400", "Answer: 3\u202f400"], ["The answer is 3.400."]),
    "1234567.5": (["Antwort: 1.234.567,5", "Answer: 12,34,567.5", "Réponse : 1 234 567,5"], ["Answer: 1234567"]),
    "0.125": (["Die Antwort ist 0,125.", "\\boxed{0{,}125}", "Answer: 12.5 percent"], ["Answer: 125"]),
    "35000": (
        ["答案是3万5000。", "答案是3.5万。", "답은 3만 5천", "Answer: 35 thousand", "Answer: $35k"],
        ["Answer: 35"],
    ),
    "18 million": (["Answer: 18,000,000", "\\boxed{1.8 \\times 10^7}"], ["Answer: 18"]),
    "5 km": (["Answer: 5", "Answer: 5 kilometres", "答案是5千米。"], ["Answer: 5 m", "Answer: 5 miles"]),
    "44 BC": (["Answer: 44 B.C.", "Answer: 44 BCE"], ["Answer: 44 CE", "Answer: AD 44"]),
    "2": (["She can start at 2:00 pm."], ["She can start at 2:30 pm."]),
    "\\frac{1}{3}": (["\\boxed{\\frac{1}{3}} or approximately 0.33", "Answer: one third"], ["\\boxed{1/3} or 1/2"]),
    "Twenty-one": (["#### 21", "Answer: twenty one", "\\boxed{\\text{twenty-one}}"], ["#### 20", "Answer: 21 or 22"]),
    "1": (["Answer: one"], ["The answer is one of those."]),
}  # fmt: skip

EXPRESSIONS = {
    "x^2+1": (
        ["The answer is $1 + x^2$.", "<answer>x**2 + 1</answer>", "\\boxed{\\text{(B) } x^2+1}"],
        ["The answer is $x^2+1$ or $x^2-1$.", "\\boxed{\\text{not } x^2+1}", "\\boxed{x^2+1} or x^3", "\\boxed{x^2}"],
    ),
    "xy": (["\\boxed{yx}"], ["\\boxed{x+y}"]),
    "2\\sqrt{2}": (
        ["\\boxed{\\sqrt{8}} = \\boxed{2\\sqrt{2}}", "\\boxed{2\\sqrt{2}} or about 2.83", "So the side is 2√2."],
        ["The side is not 2√2.", "\\boxed{-2\\sqrt{2}}", "\\boxed{2\\sqrt{2} \\text{ million}}"],
    ),
    "2, 9": (["The roots are 2 and 9.", "\\boxed{x = 9 \\text{ or } x = 2}"], ["\\boxed{2}", "\\boxed{2, 9, 11}"]),
    "\\frac{\\sqrt{3}}{2}": (
        ["\\boxed{√3/2}", "\\boxed{sqrt3/2}", "Answer: √(3)/2", "It is √3/2.", "\\boxed{0.5×√3}"], ["\\boxed{√(3/2)}"],
    ),
    "3\\log_2 8": (["\\boxed{\\log_2 512}", "\\boxed{\\log_2(512)}", "\\boxed{3²}"], ["\\boxed{4 5}"]),
    "[1,2)": (
        ["\\boxed{2 > x \\geq 1}", "Answer: 1 ≤ t < 2", "\\boxed{x \\ge 1 \\text{ and } x < 2}"],
        ["\\boxed{1 \\le x \\le 2}", "\\boxed{x < 2}", "\\boxed{2 \\le 2x < 4}"],
    ),
    "(-\\infty, 1) \\cup (3, \\infty)": (["\\boxed{x < 1 \\text{ or } x > 3}"], ["\\boxed{(x-1)(x-3) > 0}"]),
    "x \\in [1,2)": (["\\boxed{1 \\le x < 2}"], ["\\boxed{1 < x < 2}"]),
    "\\sqrt{2x+2} + \\sqrt[3]{2}": (["\\boxed{√(2(x+1)) + ∛2}"], ["\\boxed{√2(x+1) + ∛2}"]),
    "3:5": (["Answer: 3 : 5", "\\boxed{6:10}"], ["\\boxed{5:3}", "Answer: 3 or 5"]),
}  # fmt: skip

CASES = [
    (gold, reply, is_right)
    for table in (CHOICES, YES_OR_NO, TEXTS, MOMENTS, NUMBERS, EXPRESSIONS)
    for gold, (right, wrong) in table.items()
    for replies, is_right in ((right, True), (wrong, False))
    for reply in replies
]


@pytest.mark.parametrize(("gold", "reply", "is_right"), CASES)
def test_only_right_replies_are_paid(gold, reply, is_right):
    assert (grade(reply, read_gold(gold)).verdict is Verdict.RIGHT) == is_right


@pytest.mark.parametrize(
    ("reply", "question", "paid"),
    [
        ("Answer: 5 dozen eggs", "How many eggs?", [60]),
        ("Answer: 5 dozen eggs", "How many dozens of eggs?", [5, 60]),
        ("Answer: $5 million", "What does it cost?", [5_000_000]),
        ("Answer: $5 million", "What does it cost, in millions?", [5, 5_000_000]),
    ],
)
def test_a_scale_word_counts_unless_the_question_asks_in_it(reply, question, paid):
    assert [
        g for g in (5, 60, 5_000_000) if grade(reply, read_gold(g), question=question).verdict is Verdict.RIGHT
    ] == paid
