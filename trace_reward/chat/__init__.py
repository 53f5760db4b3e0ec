"""The parts of a conversation: the question, the thought and the reply, and whether a limit cut it off."""
