# The stages of the bundled weights, for `spacy project run train-mixed`. docs/training.md explains them.
# A stage knows itself whether it is done, or where to go on, so most targets are not files.
# The longest chain, that of en-large, comes first.

export OMP_NUM_THREADS ?= 1

ROBERTA_LARGE := --components.acncr.model.encoder FacebookAI/roberta-large --components.acncr.model.layers 20

last = $(OUTPUT)/$(1)/model-last
# $(call train,CONFIG,CORPUS,OVERRIDES)
train = python -m $(RUN) configs/$(1).cfg $(OUTPUT)/$@ --paths.train $(2) --paths.dev $(DEV) $(3) $(OPTIONS)
# $(call mean,MODELS)
mean = python scripts/average.py $(call last,$@) $(foreach model,$(1),$(call last,$(model)))
FROM = --paths.start_from $(call last,$<)

.PHONY: all
all: en-base en-fast en-large adaptive

# The two encoders that learn from labels

large-warm:
	$(call train,warm,$(GUM),$(ROBERTA_LARGE))
base-warm:
	$(call train,warm,$(GUM))

large-first: large-warm
	$(call train,mixed,corpus/mixed/first.spacy,$(FROM) --components.acncr.model.tuned_layers 10)
base-first: base-warm
	$(call train,mixed,corpus/mixed/first.spacy,$(FROM))

large-a large-b: large-%: large-first
	$(call train,hard,corpus/mixed/last-$*.spacy,$(FROM))
base-a base-b: base-%: base-first
	$(call train,hard,corpus/mixed/last-$*.spacy,$(FROM))

large base fast: %: %-a %-b
	$(call mean,$^)

# The small encoder, which learns from base

fast-warm: base corpus/student.spacy
	$(call train,distill,corpus/student.spacy,--paths.teacher $(call last,base))
fast-first: fast-warm corpus/practice.spacy
	$(call train,lessons,corpus/practice.spacy,$(FROM) --paths.teacher $(call last,base))
fast-a fast-b: fast-%: fast-first
	$(call train,fast,corpus/mixed/last-$*.spacy,$(FROM))

# Both students learn from large

base-taught fast-taught: %-taught: large % corpus/lessons.spacy
	$(call train,lessons,corpus/lessons.spacy,--paths.start_from $(call last,$*) --paths.teacher $(call last,large))
base-scorer fast-scorer: %-scorer: %-taught %
	$(call mean,$^)

# The linkers

en-base en-fast: en-%: %-scorer
	$(call train,actor-critic,$(GUM),$(FROM))
en-large: large
	$(call train,actor-critic,$(GUM),$(FROM))
adaptive:
	$(call train,adaptive,$(GUM))

# Unlabelled text, with other passages for each lesson

passages = corpus/passages-$(1)/others.jsonl.bz2 corpus/passages-$(1)/wikipedia.jsonl.bz2

$(call passages,%):
	python scripts/collect_passages.py $(DATA) $(@D) --seed $*
corpus/student.spacy: $(call passages,1) corpus/mixed/first.spacy
	python scripts/collect_text.py $@ $^ --tokens-each 300000
corpus/practice.spacy: $(call passages,2) corpus/mixed/last-a.spacy
	python scripts/collect_text.py $@ $^ --tokens-each 500000
corpus/lessons.spacy: $(call passages,3) corpus/decisions.spacy corpus/mixed/last-b.spacy
	python scripts/collect_text.py $@ $^ --tokens-each 250000 --pronouns 0.03
