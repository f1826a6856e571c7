title: "spacy-acncr"
description: "Train, evaluate and package coreference resolvers. See docs/training.md."

vars:
  train: "corpus/train.spacy"
  # GUM without the genres that are for non-commercial use only
  commercial: "corpus/train-commercial.spacy"
  dev: "corpus/dev.spacy"
  test: "corpus/test.spacy"
  output: "training"
  # Overrides for the config of every training stage, after a space: " --training.max_steps 100"
  options: ""
  # Convert only so many documents of each of GUM's splits; 0 is all
  documents: 0
  # The folder of the other public corpora: litbank/, gap/, tne/, craft/, winobias/, wikipedia/, novels/
  data: "assets/data"
  # How many stages of train-mixed run at once, each on OMP_NUM_THREADS threads or on one
  jobs: 2
  lm_text: "assets/text"
  distill_text: "${vars.data}/wikipedia corpus/train.spacy corpus/litbank-train.spacy corpus/partial/tne.spacy --tokens-each 110000"
  teacher: "en-base"
  # What `measure` measures, and with which weights
  figure: "ontogum"
  pretrained: "en-base"
  rival_python: ""
  name: "acncr"
  version: "0.1.0"
  # Trains CONFIG into OUTPUT, and goes on after an interruption
  run: "spacy_acncr.training.run"
  sample: "--paths.train corpus/sample.spacy --paths.dev corpus/sample.spacy --paths.cache training/smoke/cache --training.batcher.size 100"
  small: "--components.acncr.model.encoder sentence-transformers/all-MiniLM-L6-v2 --components.acncr.model.layers 4 --components.acncr.model.tuned_layers 1"

directories: ["assets", "corpus", "training", "metrics", "packages"]

assets:
  - dest: "assets/gum/splits.md"
    git: { repo: "https://github.com/amir-zeldes/gum", branch: "V11.1.0", path: "splits.md" }
  - dest: "assets/gum/dep"
    git: { repo: "https://github.com/amir-zeldes/gum", branch: "V11.1.0", path: "dep" }
  - dest: "assets/gum/coref/ontogum/conllu"
    git: { repo: "https://github.com/amir-zeldes/gum", branch: "V11.1.0", path: "coref/ontogum/conllu" }

workflows:
  train: [fetch, convert, train-supervised, train-actor-critic, evaluate]
  bundled: [fetch, convert, convert-extra, train-mixed, teach-syntax, export-neural, export-adaptive]

# In a list, weasel joins an item that ends in a variable to a next one that starts with one.
commands:
  - name: fetch
    help: "Download GUM, unless it is here or ACNCR_DATA names a folder that holds gum/"
    script:
      - "python scripts/fetch_gum.py"
    deps:
      - "scripts/fetch_gum.py"
    outputs:
      - "assets/gum"
    no_skip: true

  - name: convert
    help: "Convert OntoGUM to corpus/train.spacy, dev.spacy and test.spacy"
    script:
      - "python scripts/convert_gum.py assets/gum corpus --documents ${vars.documents}"
    deps:
      - "scripts/convert_gum.py"
    outputs:
      - "corpus/train.spacy"
      - "corpus/train-commercial.spacy"
      - "corpus/dev.spacy"
      - "corpus/test.spacy"

  - name: convert-extra
    help: "Convert LitBank, GAP, TNE and CRAFT from vars.data, and the model-labelled texts and decisions, and mix them with vars.commercial"
    script:
      - "python scripts/convert_extra.py ${vars.data} corpus"
      - "python scripts/convert_craft.py ${vars.data}/craft/craft-71.tar.gz corpus/partial/craft.spacy"
      - "python scripts/convert_labelled.py assets/model-labelled corpus/labelled.spacy"
      - "python scripts/convert_decisions.py assets/decisions ${vars.data} corpus/decisions.spacy"
      - "python scripts/mix_corpora.py ${vars.commercial} corpus/partial corpus/labelled.spacy corpus/mixed --decisions corpus/decisions.spacy"
    deps:
      - "${vars.commercial}"
      - "assets/model-labelled"
      - "assets/decisions"
      - "scripts/convert_craft.py"
      - "scripts/convert_decisions.py"
      - "scripts/convert_extra.py"
      - "scripts/convert_labelled.py"
      - "scripts/mix_corpora.py"
    outputs:
      - "corpus/partial"
      - "corpus/mixed"
      - "corpus/labelled.spacy"
      - "corpus/litbank-train.spacy"

  - name: train-supervised
    help: "Train the encoder's adapters and the scorers"
    script:
      - "python -m ${vars.run} configs/supervised.cfg ${vars.output}/supervised --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.options}"
    deps:
      - "${vars.train}"
      - "configs/supervised.cfg"
      - "${vars.dev}"
    outputs:
      - "${vars.output}/supervised/model-best"

  - name: train-actor-critic
    help: "Train the actor and the critic"
    script:
      - "python -m ${vars.run} configs/actor-critic.cfg ${vars.output}/actor-critic --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/supervised/model-best ${vars.options}"
    deps:
      - "${vars.output}/supervised/model-best"
      - "${vars.train}"
      - "configs/actor-critic.cfg"
      - "${vars.dev}"
    outputs:
      - "${vars.output}/actor-critic/model-best"

  - name: train-mixed
    help: "Train the bundled weights without non-commercial text: en-base, en-large, en-fast and en-adaptive"
    script:
      - "make -f configs/bundled.mk --jobs ${vars.jobs} RUN=${vars.run} GUM=${vars.commercial} DEV=${vars.dev} DATA=${vars.data} OUTPUT=${vars.output} 'OPTIONS=${vars.options} '"
    deps:
      - "${vars.commercial}"
      - "configs"
      - "${vars.dev}"
      - "corpus/mixed"
    outputs:
      - "${vars.output}/en-large/model-last"
      - "${vars.output}/en-base/model-best"
      - "${vars.output}/en-fast/model-best"
      - "${vars.output}/adaptive/model-best"

  - name: distill
    help: "Train a small model to do as vars.teacher does, on the unlabelled vars.distill_text"
    script:
      - "python scripts/collect_text.py corpus/unlabelled.spacy ${vars.distill_text}"
      - "python -m ${vars.run} configs/distill.cfg ${vars.output}/distilled --paths.train corpus/unlabelled.spacy --paths.dev ${vars.dev} --paths.teacher ${vars.teacher} ${vars.options}"
    deps:
      - "${vars.dev}"
      - "configs/distill.cfg"
    outputs:
      - "${vars.output}/distilled/model-best"
    no_skip: true

  - name: tune-fast
    help: "Tune the distilled model on gold clusters, then train its actor and critic"
    script:
      - "python -m ${vars.run} configs/fast.cfg ${vars.output}/fast --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/distilled/model-best ${vars.options}"
      - "python -m ${vars.run} configs/actor-critic.cfg ${vars.output}/en-fast --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/fast/model-best ${vars.options}"
    deps:
      - "${vars.output}/distilled/model-best"
      - "${vars.train}"
      - "configs/fast.cfg"
      - "${vars.dev}"
      - "configs/actor-critic.cfg"
    outputs:
      - "${vars.output}/en-fast/model-best"

  - name: evaluate
    help: "Score the trained pipeline, on the corpus's tokens and speakers and from raw text"
    script:
      - "python scripts/evaluate.py ${vars.output}/actor-critic/model-best ${vars.test} metrics/gold-tokens.json"
      - "python -m spacy evaluate ${vars.output}/actor-critic/model-best ${vars.test} --output metrics/raw-text.json"
    deps:
      - "${vars.output}/actor-critic/model-best"
      - "${vars.test}"
    outputs:
      - "metrics/gold-tokens.json"
      - "metrics/raw-text.json"

  - name: package
    help: "Build an installable package of the trained pipeline in packages/"
    script:
      - "python -m spacy package ${vars.output}/actor-critic/model-best packages --name ${vars.name} --version ${vars.version} --build wheel --force"
    deps:
      - "${vars.output}/actor-critic/model-best"
    outputs:
      - "packages/en_${vars.name}-${vars.version}/dist"

  - name: export
    help: "Replace the bundled en-base weights by the result of train"
    script:
      - "python scripts/export.py ${vars.output}/actor-critic/model-best spacy_acncr/pretrained/en-base"
    deps:
      - "${vars.output}/actor-critic/model-best"
    outputs:
      - "spacy_acncr/pretrained/en-base"

  - name: teach-syntax
    help: "Have en_core_web_trf label two million tokens, and teach the syntax heads of the results of train-mixed"
    script:
      - "python scripts/get_spacy_model.py en_core_web_trf"
      - "python scripts/label_syntax.py ${vars.data} corpus corpus/syntax"
      - "python scripts/teach_syntax.py ${vars.output}/en-fast/model-best corpus/syntax ${vars.output}/syntax/work ${vars.output}/syntax/en-fast"
      - "python scripts/teach_syntax.py ${vars.output}/en-base/model-best corpus/syntax ${vars.output}/syntax/work ${vars.output}/syntax/en-base"
      - "python scripts/teach_syntax.py ${vars.output}/en-large/model-last corpus/syntax ${vars.output}/syntax/work ${vars.output}/syntax/en-large --epochs 5"
    deps:
      - "${vars.output}/en-fast/model-best"
      - "scripts/label_syntax.py"
      - "${vars.output}/en-base/model-best"
      - "scripts/teach_syntax.py"
      - "${vars.output}/en-large/model-last"
    outputs:
      - "${vars.output}/syntax/en-large"

  - name: export-neural
    help: "Replace the bundled en-fast, en-base and en-large by the results of teach-syntax, calibrated on vars.dev, and fit the rewriter's gate"
    script:
      - "python scripts/calibrate.py ${vars.output}/syntax/en-fast ${vars.dev} spacy_acncr/pretrained/en-fast"
      - "python scripts/calibrate.py ${vars.output}/syntax/en-base ${vars.dev} spacy_acncr/pretrained/en-base"
      - "python scripts/calibrate.py ${vars.output}/syntax/en-large ${vars.dev} spacy_acncr/pretrained/en-large"
      - "python scripts/fit_gate.py ${vars.data} ${vars.dev}"
    deps:
      - "${vars.output}/syntax/en-large"
      - "scripts/calibrate.py"
    outputs:
      - "spacy_acncr/pretrained/en-fast"
      - "spacy_acncr/pretrained/en-base"
      - "spacy_acncr/pretrained/en-large"

  - name: train-adaptive
    help: "Train and score acncr_adaptive (after convert)"
    script:
      - "python -m spacy train configs/adaptive.cfg --output ${vars.output}/adaptive --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.options}"
      - "python scripts/evaluate.py ${vars.output}/adaptive/model-best ${vars.test} metrics/adaptive.json"
    deps:
      - "${vars.train}"
      - "configs/adaptive.cfg"
      - "${vars.dev}"
      - "scripts/evaluate.py"
      - "${vars.test}"
    outputs:
      - "${vars.output}/adaptive/model-best"
      - "metrics/adaptive.json"

  - name: export-adaptive
    help: "Replace the bundled weights of acncr_adaptive by the trained ones"
    script:
      - "python scripts/export.py ${vars.output}/adaptive/model-best spacy_acncr/pretrained/en-adaptive"
    deps:
      - "${vars.output}/adaptive/model-best"
    outputs:
      - "spacy_acncr/pretrained/en-adaptive"

  - name: build-lm
    help: "Build a language model and word lists from the text in vars.lm_text"
    script:
      - "python -m spacy_acncr build-lm ${vars.lm_text} --output ${vars.output}/english/contexts.kenlm --words ${vars.output}/english/words.json.gz --min-count 5"
    deps:
      - "${vars.lm_text}"
    outputs:
      - "${vars.output}/english"

  - name: smoke
    help: "The steps of train, in a few minutes, with a small encoder on the sample in assets/"
    script:
      - "python -m spacy_acncr convert assets/sample.conllu corpus/sample.spacy"
      - "python -m ${vars.run} configs/supervised.cfg training/smoke/supervised ${vars.sample} ${vars.small} --training.max_steps 120 --training.eval_frequency 60"
      - "python -m ${vars.run} configs/actor-critic.cfg training/smoke ${vars.sample} --training.max_steps 40 --training.eval_frequency 20 --paths.start_from training/smoke/supervised/model-best"
      - "python -m spacy evaluate training/smoke/model-best corpus/sample.spacy --output metrics/smoke.json"
    deps:
      - "assets/sample.conllu"
      - "configs/supervised.cfg"
      - "configs/actor-critic.cfg"
    outputs:
      - "training/smoke/model-best"
      - "metrics/smoke.json"

  - name: measure
    help: "Run the benchmark or ablation vars.figure of docs/figures.md (after convert)"
    script:
      - "python benchmarks/measure.py ${vars.figure} --pretrained ${vars.pretrained} --data ${vars.data} --output ${vars.output} --rival-python=${vars.rival_python}"
    deps:
      - "${vars.dev}"
      - "benchmarks"
      - "${vars.test}"
    outputs:
      - "metrics/${vars.figure}.txt"
    no_skip: true
