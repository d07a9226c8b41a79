# build, demo, test, plots, failures, soak, bench, search-bench, profile, dist and playground need only Go and make.

.PHONY: build demo test integration-test lint browser-test conformance plots failures soak bench search-bench profile dist playground playground-site playground-bench

build:
	go build -o bin/txnsim ./cmd/txnsim

# Finds a record lost under acks=1 (exit status 1), then shows that acks=all removes the loss.
demo: build
	bin/txnsim run failures/acks-one-failover; test $$? -eq 1
	@echo
	bin/txnsim run failures/acks-one-failover --fixed

# franz-go needs the tag to run on a virtual clock. With the command's profile, every package would be compiled twice.
test:
	go test -pgo=off -tags synctests ./...
	go test -C integration -pgo=off -tags synctests ./...
	go test -C examples/txnsequence -pgo=off -tags synctests ./...

ALL_TAGS = synctests,browser,kafka,exercise

MODULES = . integration experiments/peers examples/services examples/txnsequence servicetest/pgtest

# Needs golangci-lint. Its last line also vets the playground's js/wasm entry point.
lint:
	go build -pgo=off -tags synctests ./...
	for module in $(MODULES); do \
		(cd $$module && go mod tidy -diff && go vet -pgo=off -tags $(ALL_TAGS) ./... && golangci-lint run --build-tags $(ALL_TAGS)) || exit; \
	done
	GOOS=js GOARCH=wasm GOFLAGS=-trimpath golangci-lint run ./cmd/playground/wasm

# Needs PostgreSQL's initdb, and what integration/processes/README.md lists.
integration-test:
	overlay=$$(go run ./servicetest/overlay) && for module in servicetest/pgtest examples/services; do \
		go test -C $$module -tags synctests -overlay "$$overlay" -count 1 ./... || exit; \
	done
	integration/processes/check.sh replay python spring

# Needs Chromium on the PATH.
browser-test:
	go test -C integration -tags synctests,browser -count 1 ./browser

# Compares the recordings with real Kafka. Needs Java 17 and Maven, and uses kcat if it is installed.
conformance:
	go run ./experiments/conformance/record -check
	go test -tags kafka -timeout 30m -count 1 ./experiments/conformance/kafka

plots: build
	bin/txnsim experiment --out docs/figures
	go test -C examples/txnsequence -run Cost -out ../../docs/figures

failures:
	go run ./experiments/failures $(FAILURESFLAGS)

soak:
	go run ./experiments/soak

bench:
	cd experiments/peers && go run -tags synctests . $(BENCHFLAGS)

# Measures how fast the search finds known bugs. docs/search.md lists the flags.
search-bench:
	go run ./experiments/searchbench -skip-settled $(BENCHFLAGS)

# Regenerates the PGO profile of cmd/txnsim. A stale profile affects only speed.
profile:
	go test -trimpath -run '^$$' -bench 'Transactions|Transform' -benchtime 5s -cpu 1 -o bin/bench -cpuprofile cmd/txnsim/default.pgo .

playground-site:
	go run ./cmd/playground -out dist/playground

PORT = 8090

playground:
	go run ./cmd/playground -out dist/playground -serve $(PORT)

# Needs Chromium on the PATH. Each lesson's search is timed under five seeds.
playground-bench:
	go test -C integration -tags synctests,browser -run '^$$' -bench Playground -benchtime 5x -timeout 30m ./browser

PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

dist:
	for p in $(PLATFORMS); do \
		export CGO_ENABLED=0 GOOS=$${p%/*} GOARCH=$${p#*/}; \
		go build -trimpath -ldflags '-s -w' -o dist/txnsim-$$GOOS-$$GOARCH$$(go env GOEXE) ./cmd/txnsim || exit; \
	done
