#!/bin/sh
# Usage: check.sh replay|search|benchmark EXAMPLE...
# Installs each example's dependencies and runs txnsim test on it. README.md describes the modes.
set -eu
cd "$(dirname "$0")"
mode=${1:-}
case $mode in
replay) speed=10 ;; # tolerates a slow machine
search | benchmark) speed=${SPEED:-30} ;;
*)
	echo "unknown mode '$mode': expected replay, search or benchmark" >&2
	exit 2
	;;
esac
shift
build_directory=${BUILD_DIRECTORY:-$PWD/../../bin/processes}
mkdir -p "$build_directory"
if [ -z "${TXNSIM:-}" ]; then
	TXNSIM=$build_directory/txnsim
	go build -C ../.. -pgo=off -o "$TXNSIM" ./cmd/txnsim
fi

run_test() {
	"$TXNSIM" test --out "$build_directory/out" --speed "$speed" --input orders "$@"
}

# expect_duplicate ARGUMENT... fails unless run_test reports a duplicate that is not attributed to Kafka.
expect_duplicate() {
	status=0
	report=$(run_test "$@") || status=$?
	echo "$report"
	case "$status $report" in
	*"This is Kafka's defect"*) ;;
	"1 VIOLATED no-duplicates"*) return ;;
	esac
	echo "$example: expected exit status 1 and a duplicate without a defect of Kafka, got status $status" >&2
	exit 1
}

# check_example SCHEDULE CORRECT_ARGUMENT INCORRECT_ARGUMENT FLAG... -- COMMAND...
check_example() {
	schedule=schedules/$1.yaml
	correct_argument=$2
	incorrect_argument=$3
	shift 3
	case $mode in
	replay)
		run_test --replay "$schedule" --runs 1 "$@" "$correct_argument"
		expect_duplicate --replay "$schedule" --runs 5 --shrink-for 5m "$@" "$incorrect_argument"
		;;
	search)
		run_test --runs "${RUN_COUNT:-20}" "$@" "$correct_argument"
		expect_duplicate --for 3m "$@" "$incorrect_argument"
		;;
	benchmark)
		report=$(run_test --runs 5 "$@" "$correct_argument")
		echo "$report" | sed -n -e "s/^ *work:.*; /$example: /p" -e "s/^ *speed: */$example: /p"
		;;
	esac
}

# run_with_retry COMMAND... repeats a download that fails.
run_with_retry() {
	"$@" || { sleep 5 && "$@"; } || { sleep 20 && "$@"; }
}

# check_java_example SCHEDULE CORRECT_ARGUMENT INCORRECT_ARGUMENT MAIN_CLASS FLAG...
# Each run starts new JVMs, so their options minimize the CPU time of start-up.
check_java_example() {
	schedule_name=$1
	correct_argument=$2
	incorrect_argument=$3
	main_class=$4
	shift 4
	directory=$build_directory/$example
	rm -rf "$directory"
	run_with_retry mvn --batch-mode --quiet --file "$example/pom.xml" dependency:copy-dependencies -DoutputDirectory="$directory"
	javac -proc:none -cp "$directory/*" -d "$directory/classes" "$example"/*.java
	jar --create --file "$directory/example.jar" -C "$directory/classes" .
	if [ "$example" = streams ]; then # or each JVM extracts RocksDB's library to a temporary file, which SIGKILL leaks
		(cd "$directory" && jar --extract --file rocksdbjni-*.jar librocksdbjni-linux64.so librocksdbjni-linux-aarch64.so)
	fi
	printf '%s\n' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData "\"-Djava.library.path=$directory\"" >"$directory/options"
	if [ "$mode" != replay ]; then # a class-data archive (AppCDS) of the classes that one run loads
		run_test --runs 1 --instances 1 --set faults=none "$@" \
			-- java "@$directory/options" -XX:DumpLoadedClassList="$directory/classes.txt" -cp "$directory/*" "$main_class" "$correct_argument" >/dev/null
		echo "\"-XX:SharedArchiveFile=$directory/classes.jsa\"" >>"$directory/options"
		java "@$directory/options" -Xshare:dump -XX:SharedClassListFile="$directory/classes.txt" -cp "$directory/*" >"$directory/dump.log"
	fi
	check_example "$schedule_name" "$correct_argument" "$incorrect_argument" "$@" -- java "@$directory/options" -cp "$directory/*" "$main_class"
}

for example; do
	case $example in
	python)
		test -x "$build_directory/venv/bin/pip" || python3 -m venv "$build_directory/venv"
		run_with_retry "$build_directory/venv/bin/pip" install --quiet --requirement python/requirements.txt
		# librdkafka uses transaction protocol v1, which has these defects on every release.
		check_example crash-after-end-txn exactly-once offsets-outside-transaction --output invoices \
			--accept late-end-txn,late-produce-joins-next,late-marker -- "$build_directory/venv/bin/python" python/processor.py
		;;
	spring)
		check_java_example crash-after-end-txn container-transaction local-transaction Listener --output invoices
		;;
	streams)
		check_java_example crash-after-produce exactly_once_v2 at_least_once Count \
			--output counts --source header:order --check 'python3 streams/check_counts.py'
		;;
	*)
		echo "unknown example '$example': expected python, spring or streams" >&2
		exit 2
		;;
	esac
done
