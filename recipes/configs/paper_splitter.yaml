# The default run, scored as the authors' scorer does it: their splitter, their tagger, float32.
# Install the splitter first: python -m spacy download en_core_web_sm
tagger: paper
tagger_dtype: float32
segmenter: en_core_web_sm
