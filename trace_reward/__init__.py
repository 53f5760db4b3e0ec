from .scorer import TraceScorer
