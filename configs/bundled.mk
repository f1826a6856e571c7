# The stages of the bundled weights, for `spacy project run train-mixed`. docs/training.md explains them.
# A stage knows itself whether it is done, or where to go on, so most targets are not files.
# The longest chain, that of en-large, comes first.

export OMP_NUM_THREADS ?= 1

ROBERTA_LARGE := --components.acncr.model.encoder FacebookAI/roberta-large --components.acncr.model.layers 20
DEEP := --components.acncr.model.tuned_layers 10

last = $(OUTPUT)/$(1)/model-last
# $(call train,CONFIG,CORPUS,OVERRIDES)
train = python -m $(RUN) configs/$(1).cfg $(OUTPUT)/$@ --paths.train $(2) --paths.dev $(DEV) $(3) $(OPTIONS)
# $(call mean,MODELS)
mean = python scripts/average.py $(call last,$@) $(foreach model,$(1),$(call last,$(model)))
FROM = --paths.start_from $(call last,$<)

# $(call tune,CORPUS)
tune = $(call train,$(if $(filter fast,$*),fast,hard),corpus/$(1).spacy,$(FROM))
# $(call lessons,CORPUS,TEACHER)
lessons = $(call train,lessons,corpus/$(1).spacy,$(FROM) --paths.teacher $(call last,$(2)))

.PHONY: all
all: en-base en-fast en-large adaptive

# The first round: two encoders learn from labels, the small one from base, and then two from large

large-warm:
	$(call train,warm,$(GUM),$(ROBERTA_LARGE))
base-warm:
	$(call train,warm,$(GUM))
fast-warm: base corpus/student.spacy
	$(call train,distill,corpus/student.spacy,--paths.teacher $(call last,base))

large-first: large-warm
	$(call train,mixed,corpus/mixed/first.spacy,$(FROM) $(DEEP))
base-first: base-warm
	$(call train,mixed,corpus/mixed/first.spacy,$(FROM))
fast-first: fast-warm corpus/practice.spacy
	$(call lessons,practice,base)

large-a base-a fast-a: %-a: %-first
	$(call tune,mixed/last-a)
large-b base-b fast-b: %-b: %-first
	$(call tune,mixed/last-b)
large base fast: %: %-a %-b
	$(call mean,$^)

base-taught fast-taught: %-taught: % large corpus/lessons.spacy
	$(call lessons,lessons,large)

# The second round: the same, on another mix of the labelled corpora and on other passages

large-second: large corpus/remixed/first.spacy
	$(call train,mixed,corpus/remixed/first.spacy,$(FROM) $(DEEP))
base-second: base-taught corpus/remixed/first.spacy
	$(call train,mixed,corpus/remixed/first.spacy,$(FROM))
fast-second: fast-taught base-again corpus/drills.spacy
	$(call lessons,drills,base-again)

large-c base-c fast-c: %-c: %-second
	$(call tune,remixed/last-a)
large-d base-d fast-d: %-d: %-second
	$(call tune,remixed/last-b)
large-again base-again fast-again: %-again: %-c %-d
	$(call mean,$^)

base-retaught fast-retaught: %-retaught: %-again large-again corpus/review.spacy
	$(call lessons,review,large-again)
base-scorer fast-scorer: %-scorer: %-retaught %-again
	$(call mean,$^)
large-scorer: large-again large
	$(call mean,$^)

# The linkers

en-large en-base en-fast: en-%: %-scorer
	$(call train,actor-critic,$(GUM),$(FROM))
adaptive:
	$(call train,adaptive,$(GUM))

# The second mix

corpus/re%/first.spacy corpus/re%/last-a.spacy corpus/re%/last-b.spacy: corpus/%/first.spacy
	python scripts/mix_corpora.py $(GUM) corpus/partial corpus/labelled.spacy $(@D) --decisions corpus/decisions.spacy --seed 1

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
corpus/review.spacy: $(call passages,4) corpus/remixed/last-a.spacy
	python scripts/collect_text.py $@ $^ --tokens-each 350000 --pronouns 0.03
corpus/drills.spacy: $(call passages,5) corpus/remixed/last-b.spacy
	python scripts/collect_text.py $@ $^ --tokens-each 500000
