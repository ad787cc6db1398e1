PYTHON ?= python3
BOOK ?= examples/book
QUESTIONS ?= examples/book/questions.jsonl
BIN := .venv/bin
UV := $(BIN)/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt
NODE_MODULES := widget/node_modules
INSTALL_NODE_MODULES = -@! command -v npm > /dev/null || $(MAKE) --silent --keep-going $(NODE_MODULES)
export PATH := $(CURDIR)/$(BIN):$(PATH):$(CURDIR)/.tools/sbin:$(CURDIR)/.tools/bin
# Without cached bytecode every start compiles its imports, which takes as long as the rest of it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-system test-slow test-llama test-install test-image lint protos widget check-generated pins bench eval

demo: .venv/installed  ## Serve the sample book on http://127.0.0.1:8000
	$(BIN)/bookside serve examples/book

test: MARKED := not system and not slow
test-system: MARKED := system and not slow
test-system test-slow: NODE_MODULES += tests/sites/node_modules
test test-system: .venv/installed-dev  ## Run the tests; those that need a missing program are skipped
	BOOKSIDE_MULTILINGUAL=on $(BIN)/python -m bookside_embedder.fetch
	$(INSTALL_NODE_MODULES)
	$(BIN)/pytest -m "$(MARKED)" --numprocesses 3 --dist loadfile --no-loadscope-reorder \
	  --durations 10 -rfE $(FLAGS)

test-slow: .venv/installed-dev  ## Run the tests that the other targets leave out
	$(INSTALL_NODE_MODULES)
	$(BIN)/pytest -m slow

test-llama: .venv/installed-dev  ## Answer through a real llama.cpp server
	$(BIN)/pytest -m slow -s tests/services/answerer/written/test_model_over_http.py

test-install: .venv/installed-dev  ## Install from a wheel and from a git URL, and serve
	$(BIN)/pytest -m slow tests/test_install.py

test-image: .venv/installed-dev  ## Build the image and run it; needs root, buildah and debootstrap
	$(BIN)/pytest -m slow tests/deploy/test_built_image.py

lint: .venv/installed-dev  ## Check style, types, the direction of imports, and the protos
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	buf lint protos
	buf breaking protos --against tests/releases/1.0/protos.binpb
	buf breaking protos --against tests/releases/1.1/protos.binpb
	buf breaking protos --against tests/releases/1.2/protos.binpb

protos: .venv/installed-dev  ## Generate the gRPC stubs
	$(BIN)/python -m grpc_tools.protoc -I protos \
	  --python_out=libs --grpc_python_out=libs --mypy_out=quiet:libs --mypy_grpc_out=quiet:libs \
	  protos/bookside/v1/*.proto

widget: widget/node_modules  ## Build the widget into the gateway's package
	npm --prefix widget run build

check-generated: protos widget/node_modules  ## Fail if the stubs or the built widget are stale
	git diff --exit-code --stat -- libs/bookside/v1
	test -z "$$(git ls-files --others --exclude-standard libs/bookside/v1)"
	npm --prefix widget run check

pins: | $(UV)  ## Pin what pyproject.toml names, keeping the versions in constraints.txt
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	  --group dev --extra ocr pyproject.toml --output-file constraints.txt

bench: .venv/installed-dev .venv/peer  ## Measure Bookside beside Haystack; needs wrk
	$(BIN)/python -m benchmarks.beside_peer "$(BOOK)" "$(QUESTIONS)" --peer .venv/peer/bin

eval: .venv/installed-dev $(if $(findstring --peer,$(FLAGS)),.venv/peer)  ## Score the answers
	$(if $(ROOT),,$(error Give ROOT, the folder that holds books/; see benchmarks/quality/README.md))
	$(BIN)/python -m benchmarks.quality "$(ROOT)" $(SETS) $(FLAGS)

.venv/peer: benchmarks/peer/requirements.txt | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $@
	$(UV) pip install --quiet --python $@/bin/python --requirement $<

%/node_modules: %/package.json
	npm --prefix $* install --no-package-lock --no-audit --no-fund --engine-strict \
	  || { rm -rf $@; exit 1; }
	touch $@

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable . --group dev
	touch $@
