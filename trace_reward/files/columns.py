"""The columns that the commands look for, in the one order in which they all try them."""

THOUGHT = ("think", "reasoning", "reasoning_content", "thinking")
COMPLETION = ("completion", "response", "text", "messages")
TRACE = (*THOUGHT, *COMPLETION)
PROMPT = ("prompt", "question", "problem", "messages")
PROBLEM = ("problem_id", "question", "prompt", "problem")
VERDICT = ("correct", "accuracy_reward", "accuracy")
GOLD = ("gold", "solution", "answer", "reward_model")
TOKENS = ("completion_ids", "tokens")
SCORE = ("score", "trace_reward", "trace")
