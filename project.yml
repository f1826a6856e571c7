title: "spacy-acncr"
description: "Train, evaluate and package coreference resolvers. See docs/training.md."

vars:
  train: "corpus/train.spacy"
  # GUM without the genres that are for non-commercial use only
  commercial: "corpus/train-commercial.spacy"
  dev: "corpus/dev.spacy"
  test: "corpus/test.spacy"
  output: "training"
  # The folder of the other public corpora: litbank/, gap/, tne/, winobias/, wikipedia/, novels/
  data: "assets/data"
  lm_text: "assets/text"
  distill_text: "${vars.data}/wikipedia corpus/train.spacy corpus/litbank-train.spacy corpus/partial/tne.spacy --tokens-each 110000"
  teacher: "en-base"
  pretrained: "en-base"
  rival_python: ""
  name: "acncr"
  version: "0.1.0"
  # What makes an ablation take minutes. Set it to "" for the full first stage.
  short: "--components.acncr.model.tuned_layers 0 --training.max_steps 354 --training.eval_frequency 354 --training.optimizer.learn_rate.initial_rate 0.0006"
  settle: "--paths.start_from ${vars.output}/mixed/model-best --components.acncr.objective.dropout 0.15 --training.optimizer.learn_rate.initial_rate 0.00015"
  labelled: "--labelled corpus/labelled.spacy --seed 1"
  more: "--paths.start_from ${vars.output}/settled/model-best --training.optimizer.learn_rate.initial_rate 0.00025"
  smoke: "--paths.train corpus/sample.spacy --paths.dev corpus/sample.spacy --paths.cache training/smoke/cache --training.batcher.size 100"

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
  bundled:
    [fetch, convert, convert-extra, train-mixed, export-base, distill, tune-fast, export-fast]

commands:
  - name: fetch
    help: "Download GUM, unless ACNCR_DATA names a folder that holds gum/"
    script:
      - "python scripts/fetch_gum.py"

  - name: convert
    help: "Convert OntoGUM to corpus/train.spacy, dev.spacy and test.spacy"
    script:
      - "python scripts/convert_gum.py assets/gum corpus"

  - name: convert-extra
    help: "Convert LitBank, GAP and TNE from vars.data, and the model-labelled texts, and mix them with vars.commercial"
    script:
      - "python scripts/convert_extra.py ${vars.data} corpus"
      - "python scripts/convert_labelled.py assets/model-labelled corpus/labelled.spacy"
      - "python scripts/mix_corpora.py ${vars.commercial} corpus/partial corpus/mixed"
      - "python scripts/mix_corpora.py ${vars.commercial} corpus/partial corpus/mixed ${vars.labelled}"

  - name: train-supervised
    help: "Train the encoder's adapters and the scorers"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/supervised --paths.train ${vars.train} --paths.dev ${vars.dev}"

  - name: train-actor-critic
    help: "Train the actor and the critic"
    script:
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg ${vars.output}/actor-critic --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/supervised/model-best"

  - name: train-mixed
    help: "Train en-base: the scorers alone, then with adapters on all the corpora, then the actor and the critic"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/warm --paths.train ${vars.commercial} --paths.dev ${vars.dev} --components.acncr.model.tuned_layers 0 --components.acncr.objective.dropout 0.3 --training.max_steps 125 --training.eval_frequency 125 --training.optimizer.learn_rate.initial_rate 0.0008"
      - "python -m spacy_acncr.training.run configs/mixed.cfg ${vars.output}/mixed --paths.train corpus/mixed/first.spacy --paths.dev ${vars.dev} --paths.start_from ${vars.output}/warm/model-best"
      - "python -m spacy_acncr.training.run configs/mixed.cfg ${vars.output}/settled --paths.train corpus/mixed/last.spacy --paths.dev ${vars.dev} ${vars.settle} --training.max_steps 207 --training.optimizer.learn_rate.total_steps 207"
      - "python -m spacy_acncr.training.run configs/mixed.cfg ${vars.output}/more --paths.train corpus/mixed/more.spacy --paths.dev ${vars.dev} ${vars.more} --training.max_steps 682 --training.optimizer.learn_rate.total_steps 682"
      - "python scripts/average.py ${vars.output}/averaged ${vars.output}/settled/model-best ${vars.output}/more/model-best"
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg ${vars.output}/en-base --paths.train ${vars.commercial} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/averaged"

  - name: distill
    help: "Train a small model to do as vars.teacher does, on the unlabelled vars.distill_text"
    script:
      - "python scripts/collect_text.py corpus/unlabelled.spacy ${vars.distill_text}"
      - "python -m spacy_acncr.training.run configs/distill.cfg ${vars.output}/distilled --paths.train corpus/unlabelled.spacy --paths.dev ${vars.dev} --paths.teacher ${vars.teacher}"

  - name: tune-fast
    help: "Tune the distilled model on gold clusters, then train its actor and critic"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/fast --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/distilled/model-best --training.max_steps 450 --training.eval_frequency 225 --training.optimizer.@optimizers Adam.v1 --training.optimizer.beta2 0.99 --training.optimizer.L2 0.01 --training.optimizer.learn_rate.initial_rate 0.0004 --components.acncr.objective.encoder_lr_scale 0.3 --components.acncr.objective.dropout 0.15"
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg ${vars.output}/en-fast --paths.train ${vars.train} --paths.dev ${vars.dev} --paths.start_from ${vars.output}/fast/model-best"

  - name: evaluate
    help: "Score the trained pipeline, on the corpus's tokens and speakers and from raw text"
    script:
      - "python scripts/evaluate.py ${vars.output}/actor-critic/model-best ${vars.test} metrics/gold-tokens.json"
      - "python -m spacy evaluate ${vars.output}/actor-critic/model-best ${vars.test} --output metrics/raw-text.json"

  - name: package
    help: "Build an installable package of the trained pipeline in packages/"
    script:
      - "python -m spacy package ${vars.output}/actor-critic/model-best packages --name ${vars.name} --version ${vars.version} --build wheel --force"

  - name: export
    help: "Replace the bundled en-base weights by the result of train"
    script:
      - "python scripts/export.py ${vars.output}/actor-critic/model-best spacy_acncr/pretrained/en-base"

  - name: export-base
    help: "Replace the bundled en-base weights by the result of train-mixed"
    script:
      - "python scripts/export.py ${vars.output}/en-base/model-best spacy_acncr/pretrained/en-base"

  - name: export-fast
    help: "Replace the bundled en-fast weights by the result of tune-fast"
    script:
      - "python scripts/export.py ${vars.output}/en-fast/model-best spacy_acncr/pretrained/en-fast"

  - name: train-adaptive
    help: "Train and score acncr_adaptive (after convert)"
    script:
      - "python -m spacy train configs/adaptive.cfg --output ${vars.output}/adaptive --paths.train ${vars.train} --paths.dev ${vars.dev}"
      - "python scripts/evaluate.py ${vars.output}/adaptive/model-best ${vars.test} metrics/adaptive.json"

  - name: export-adaptive
    help: "Replace the bundled weights of acncr_adaptive by the trained ones"
    script:
      - "python scripts/export.py ${vars.output}/adaptive/model-best spacy_acncr/pretrained/en-adaptive"

  - name: build-lm
    help: "Build a language model and word lists from the text in vars.lm_text"
    script:
      - "python -m spacy_acncr build-lm ${vars.lm_text} --output ${vars.output}/english/contexts.kenlm --words ${vars.output}/english/words.json.gz --min-count 5"

  - name: smoke
    help: "The steps of train, in a few minutes, with a small encoder on the sample in assets/"
    script:
      - "python -m spacy_acncr convert assets/sample.conllu corpus/sample.spacy"
      - "python -m spacy_acncr.training.run configs/supervised.cfg training/smoke/supervised ${vars.smoke} --training.max_steps 120 --training.eval_frequency 60 --components.acncr.model.encoder sentence-transformers/all-MiniLM-L6-v2 --components.acncr.model.layers 4 --components.acncr.model.tuned_layers 1"
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg training/smoke ${vars.smoke} --training.max_steps 40 --training.eval_frequency 20 --paths.start_from training/smoke/supervised/model-best"
      - "python -m spacy evaluate training/smoke/model-best corpus/sample.spacy --output metrics/smoke.json"

  - name: benchmark-ontogum
    help: "Score vars.pretrained on vars.test"
    script:
      - "python scripts/evaluate.py en_core_web_sm ${vars.test} metrics/ontogum.json --add acncr --pretrained ${vars.pretrained}"

  - name: benchmark-pronouns
    help: "GAP validation and WinoBias dev"
    script:
      - "python benchmarks/pronouns.py ${vars.data} --pretrained ${vars.pretrained}"

  - name: benchmark-litbank
    help: "Tune vars.pretrained on LitBank's fold 0, and score it in LitBank's scheme (after convert-extra)"
    script:
      - "python -m spacy_acncr.training.run configs/litbank.cfg ${vars.output}/litbank --paths.train corpus/litbank-train.spacy --paths.dev corpus/litbank-dev.spacy --paths.start_from ${vars.pretrained}"
      - "python scripts/evaluate.py ${vars.output}/litbank/model-best corpus/litbank-test.spacy metrics/litbank.json"

  - name: benchmark-speed
    help: "Speed, latency and memory, beside F-coref if vars.rival_python has it"
    script:
      - "python benchmarks/speed.py ${vars.test} --rival-python=${vars.rival_python}"
      - "python benchmarks/speed.py ${vars.data}/novels/1342_pride_and_prejudice.txt --systems en-base,en-fast --threads 1 --rival-python=${vars.rival_python}"

  - name: benchmark-scale
    help: "A whole book as one Doc, and memory over 5,000 texts"
    script:
      - "python benchmarks/long_text.py ${vars.data}/novels/1342_pride_and_prejudice.txt --pretrained ${vars.pretrained}"
      - "python benchmarks/many_texts.py ${vars.data}/wikipedia/part-0.txt.bz2"

  - name: ablate-linker
    help: "Actor-critic against a supervised LSTM and the best score, with three seeds"
    script:
      - "python benchmarks/linkers.py ${vars.commercial} ${vars.dev} --pretrained ${vars.pretrained}"

  - name: ablate-seeds
    help: "The last step of train-mixed with two more seeds"
    script:
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg ${vars.output}/seed-1 --paths.train ${vars.commercial} --paths.dev ${vars.dev} --paths.start_from ${vars.pretrained} --system.seed 1"
      - "python -m spacy_acncr.training.run configs/actor-critic.cfg ${vars.output}/seed-2 --paths.train ${vars.commercial} --paths.dev ${vars.dev} --paths.start_from ${vars.pretrained} --system.seed 2"

  - name: ablate-width
    help: "Mention detection by span width"
    script:
      - "python benchmarks/widths.py ${vars.dev} --pretrained ${vars.pretrained}"

  - name: ablate-baseline
    help: "The run to compare ablate-detection and ablate-segments with"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/baseline --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.short}"

  - name: ablate-detection
    help: "Without the detection loss"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/no-detection --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.short} --components.acncr.objective.detection_weight 0"

  - name: ablate-commercial
    help: "What GUM's non-commercial genres would add to the scorer's last two passes (after train-mixed)"
    script:
      - "python scripts/mix_corpora.py ${vars.train} corpus/partial corpus/mixed-all ${vars.labelled}"
      - "python -m spacy_acncr.training.run configs/mixed.cfg ${vars.output}/more-all --paths.train corpus/mixed-all/more.spacy --paths.dev ${vars.dev} ${vars.more} --training.max_steps 771 --training.optimizer.learn_rate.total_steps 771"
      - "python scripts/average.py ${vars.output}/averaged-all ${vars.output}/settled/model-best ${vars.output}/more-all/model-best"
      - "python scripts/evaluate.py en_core_web_sm ${vars.dev} metrics/all-genres.json --add acncr --pretrained ${vars.output}/averaged-all --config '{\"linker\": \"best\", \"threshold\": 0.5}'"

  - name: ablate-segments
    help: "Windows of 128, 256 and 512 wordpieces"
    script:
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/window-128 --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.short} --components.acncr.model.window 128"
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/window-256 --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.short} --components.acncr.model.window 256"
      - "python -m spacy_acncr.training.run configs/supervised.cfg ${vars.output}/window-512 --paths.train ${vars.train} --paths.dev ${vars.dev} ${vars.short} --components.acncr.model.window 512"

  - name: ablate-paper
    help: "Wang and Jin's own settings; it needs a GPU to be practical"
    script:
      - "python -m spacy_acncr.training.run configs/paper.cfg ${vars.output}/paper --paths.train ${vars.train} --paths.dev ${vars.dev}"

  - name: ablate-features
    help: "With and without salience and compatibility (after train)"
    script:
      - "python benchmarks/ablation.py acncr ${vars.train} ${vars.dev} --start-from ${vars.output}/actor-critic/model-best"
