import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Drives Kafka's own Java client against a cluster on loopback.
 *
 * <p>"cases" prints the result of each client call in edge cases. "verify" produces,
 * consumes in a group, runs transactions and checks what it reads, with only the requests that
 * an ordinary application needs.
 */
public class Driver {
    static final Duration TIMEOUT = Duration.ofSeconds(90);
    static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

    static String bootstrap;
    static Admin admin;
    /** The name of the running case: also its topic, group and transactional id. */
    static String name;

    interface Action {
        void run() throws Exception;
    }

    public static void main(String[] args) throws Exception {
        boolean cases = args.length == 2 && args[0].equals("cases");
        boolean verify = (args.length == 2 || args.length == 3 && args[2].matches("[1-9]\\d{0,6}")) && args[0].equals("verify");
        boolean successor = args.length == 3 && args[0].equals("successor");
        if (!cases && !verify && !successor) {
            exitWithError("usage: Driver.java cases BOOTSTRAP | successor BOOTSTRAP CASE | verify BOOTSTRAP [RECORDS]");
        }
        bootstrap = args[1];
        for (String address : bootstrap.split(",")) {
            String host = Utils.getHost(address);
            if (host == null || !InetAddress.getByName(host).isLoopbackAddress()) {
                exitWithError(address + " is not a HOST:PORT on loopback");
            }
        }
        try (Admin opened = Admin.create(buildConfig())) {
            admin = opened;
            if (verify) {
                verifyExactlyOnceCopy(args.length == 3 ? Integer.parseInt(args[2]) : 300);
                return;
            }
            if (successor) {
                name = "client-" + args[2];
                runSuccessor();
                return;
            }
            runCase("fenced-at-commit", Driver::runFencedAtCommit);
            runCase("fenced-at-send", Driver::runFencedAtSend);
            runCase("commit-after-transaction-timeout", () -> runTransactionTimeout(true));
            runCase("abort-after-transaction-timeout", () -> runTransactionTimeout(false));
            runCase("fenced-by-group", Driver::runFencedByGroup);
            runCase("abort-without-rewind", () -> runAbortWithInput(false));
            runCase("abort-with-rewind", () -> runAbortWithInput(true));
            runCase("refused-send", Driver::runRejectedSend);
            runCase("silent-loss-of-idempotence", Driver::runIdempotenceSettings);
            runCase("auto-commit-timing", Driver::runAutoCommit);
            if (admin.describeFeatures().featureMetadata().get().finalizedFeatures().containsKey("group.version")) {
                runCase("zombie-rejoins-by-itself", () -> runZombie(false));
                runCase("zombie-with-listener", () -> runZombie(true));
            }
            runCase("commit-timeout", Driver::runCommitTimeout); // last: it leaves broker 1 down
        }
    }

    static void exitWithError(String message) {
        System.err.println(message);
        System.exit(2);
    }

    static void runCase(String caseName, Action body) throws Exception {
        System.out.println("== " + caseName);
        name = "client-" + caseName;
        admin.createTopics(List.of(new NewTopic(name, Map.of(0, List.of(2, 3))))).all().get();
        body.run();
    }

    /** The old instance learns of its successor from the coordinator. */
    static void runFencedAtCommit() {
        try (var old = newTransactionalProducer(); var successor = newTransactionalProducer()) {
            beginAndSend(old, "a");
            printOutcome("successor: initTransactions", successor::initTransactions);
            printOutcome("commitTransaction", old::commitTransaction);
            printOutcome("abortTransaction", old::abortTransaction);
            printOutcome("beginTransaction", old::beginTransaction);
        }
        printResult("read_committed", () -> readAll(name));
    }

    /** The old instance learns of its successor from a partition leader. */
    static void runFencedAtSend() {
        try (var old = newTransactionalProducer(); var successor = newTransactionalProducer()) {
            beginAndSend(old, "a");
            printOutcome("successor: initTransactions", successor::initTransactions);
            printResult("send b", () -> sendValue(old, "b"));
            printOutcome("commitTransaction", old::commitTransaction);
            printOutcome("abortTransaction", old::abortTransaction);
            printOutcome("beginTransaction", old::beginTransaction);
        }
        printResult("read_committed", () -> readAll(name));
    }

    /** The coordinator aborts a transaction that timed out, with no second producer instance. */
    static void runTransactionTimeout(boolean commit) throws Exception {
        try (var producer = newTransactionalProducer("transaction.timeout.ms=3000")) {
            beginAndSend(producer, "a");
            sleep(6000);
            if (commit) {
                printOutcome("commitTransaction", producer::commitTransaction);
            }
            printOutcome("abortTransaction", producer::abortTransaction);
            if (printOutcome("beginTransaction", producer::beginTransaction)) {
                printResult("send b", () -> sendValue(producer, "b"));
                printOutcome("commitTransaction", producer::commitTransaction);
            }
        }
        printResult("read_committed", () -> readAll(name));
    }

    /** KIP-447: offsets sent for a member that has since left are rejected. */
    static void runFencedByGroup() throws Exception {
        produceValues("a");
        try (var consumer = newGroupMember(); var producer = newTransactionalProducer()) {
            printResult("poll", () -> pollValue(consumer));
            var membership = consumer.groupMetadata();
            printOutcome("unsubscribe", consumer::unsubscribe);
            sleep(1000);
            beginAndSend(producer, "b");
            printOutcome("sendOffsetsToTransaction 1", () -> producer.sendOffsetsToTransaction(buildOffsets(1), membership));
            printOutcome("commitTransaction", producer::commitTransaction);
            printOutcome("abortTransaction", producer::abortTransaction);
        }
        printResult("committed", Driver::fetchCommittedOffset);
        printResult("read_committed", () -> readAll(name));
    }

    /** An abort does not rewind the consumer, so without a seek "a" is never processed. */
    static void runAbortWithInput(boolean rewind) throws Exception {
        produceValues("a", "b");
        try (var consumer = newGroupMember(); var producer = newTransactionalProducer()) {
            printOutcome("initTransactions", producer::initTransactions);
            for (boolean commit : List.of(false, true)) {
                printResult("poll", () -> pollValue(consumer));
                printOutcome("beginTransaction", producer::beginTransaction);
                long position = consumer.position(getCasePartition());
                printOutcome("sendOffsetsToTransaction " + position,
                    () -> producer.sendOffsetsToTransaction(buildOffsets(position), consumer.groupMetadata()));
                if (commit) {
                    printOutcome("commitTransaction", producer::commitTransaction);
                } else {
                    printOutcome("abortTransaction", producer::abortTransaction);
                }
                printResult("committed", Driver::fetchCommittedOffset);
                if (rewind && !commit) {
                    printOutcome("seek 0", () -> consumer.seek(getCasePartition(), 0));
                }
                printResult("position", () -> consumer.position(getCasePartition()));
            }
        }
    }

    /** send queues its record before it checks for a transaction, so a rejected one can be committed. */
    static void runRejectedSend() {
        try (var producer = newTransactionalProducer("linger.ms=2000")) {
            printOutcome("initTransactions", producer::initTransactions);
            printResult("send a", () -> sendValue(producer, "a"));
            printOutcome("beginTransaction", producer::beginTransaction);
            printResult("send b", () -> sendValue(producer, "b"));
            printOutcome("commitTransaction", producer::commitTransaction);
        }
        printResult("read_committed", () -> readAll(name));
    }

    /** A producer is idempotent exactly if its write leaves producer state on the leader. */
    static void runIdempotenceSettings() {
        for (String settings : List.of("acks=all", "acks=1", "retries=0", "max.in.flight.requests.per.connection=6",
                "enable.idempotence=true acks=1", "enable.idempotence=true retries=0", "transactional.id=x acks=1",
                "enable.idempotence=false max.in.flight.requests.per.connection=6")) {
            printResult("send with " + settings, () -> {
                int before = countActiveProducers();
                try (var producer = newProducer(settings.split(" "))) {
                    sendValue(producer, "a");
                }
                return countActiveProducers() > before ? "idempotent" : "not idempotent";
            });
        }
    }

    /** Auto-commit has no timer: it runs inside poll and close, for what earlier polls returned. */
    static void runAutoCommit() throws Exception {
        produceValues("a", "b", "c", "d");
        var consumer = newGroupMember("enable.auto.commit=true", "auto.commit.interval.ms=6000");
        printResult("poll", () -> pollValue(consumer));
        printResult("poll", () -> pollValue(consumer));
        sleep(7000);
        printResult("committed", Driver::fetchCommittedOffset);
        printResult("poll", () -> pollValue(consumer));
        sleep(1000);
        printResult("committed", Driver::fetchCommittedOffset);
        printOutcome("close", consumer::close);
        printResult("committed", Driver::fetchCommittedOffset);
    }

    /**
     * A member of the consumer protocol polls a record and is paused, and a successor copies that
     * record. Resumed, it sends its copy with the groupMetadata() from before the pause, then the current one.
     */
    static void runZombie(boolean listening) throws Exception {
        produceValues("a");
        try (var consumer = newConsumer("group.id=" + name, "group.protocol=consumer"); var producer = newTransactionalProducer()) {
            if (listening) {
                consumer.subscribe(List.of(name), new ConsumerRebalanceListener() {
                    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

                    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
                });
            } else {
                consumer.subscribe(List.of(name));
            }
            printOutcome("initTransactions", producer::initTransactions);
            printResult("poll", () -> pollValue(consumer));
            var polled = consumer.groupMetadata();
            System.out.println("freeze while a successor copies");
            new BufferedReader(new InputStreamReader(System.in)).readLine();
            sleep(10000);
            copyRecord(producer, polled);
            System.out.println("groupMetadata");
            copyRecord(producer, consumer.groupMetadata());
        }
        printResult("read_committed", () -> readAll(name));
    }

    static void copyRecord(KafkaProducer<String, String> producer, ConsumerGroupMetadata membership) {
        printOutcome("beginTransaction", producer::beginTransaction);
        printResult("send copy", () -> sendValue(producer, "copy"));
        if (printOutcome("sendOffsetsToTransaction 1", () -> producer.sendOffsetsToTransaction(buildOffsets(1), membership))) {
            printOutcome("commitTransaction", producer::commitTransaction);
        } else {
            printOutcome("abortTransaction", producer::abortTransaction);
        }
    }

    /** The successor in runZombie, which runs in a JVM of its own. */
    static void runSuccessor() throws Exception {
        try (var consumer = newGroupMember("group.protocol=consumer"); var producer = newProducer("transactional.id=successor-" + name)) {
            producer.initTransactions();
            requireEqual("the successor's record", "a", pollValue(consumer));
            producer.beginTransaction();
            sendValue(producer, "copy");
            producer.sendOffsetsToTransaction(buildOffsets(1), consumer.groupMetadata());
            producer.commitTransaction();
        }
    }

    /**
     * A crashed broker blocks the transaction log until its session ends. A commit that times out
     * meanwhile can only be retried, and succeeds.
     */
    static void runCommitTimeout() throws Exception {
        try (var producer = newTransactionalProducer("max.block.ms=4000")) {
            beginAndSend(producer, "a");
            System.out.println("kill 1");
            new BufferedReader(new InputStreamReader(System.in)).readLine();
            printOutcome("commitTransaction", producer::commitTransaction);
            printOutcome("abortTransaction", producer::abortTransaction);
            printOutcome("beginTransaction", producer::beginTransaction);
            sleep(15000);
            printResult("read_committed", () -> readAll(name));
            printOutcome("commitTransaction", producer::commitTransaction);
            printOutcome("beginTransaction", producer::beginTransaction);
            printResult("send b", () -> sendValue(producer, "b"));
            printOutcome("commitTransaction", producer::commitTransaction);
            printResult("read_committed", () -> readAll(name));
        }
    }

    /** Copies records from one topic to another exactly once, aborting every third transaction. */
    static void verifyExactlyOnceCopy(int records) throws Exception {
        name = "verify-" + UUID.randomUUID();
        String output = name + "-out";
        short replicas = (short) Math.min(3, admin.describeCluster().nodes().get().size());
        admin.createTopics(List.of(new NewTopic(name, 3, replicas), new NewTopic(output, 3, replicas))).all().get();

        List<String> expected = new ArrayList<>();
        try (var producer = newProducer("compression.type=gzip")) {
            for (int i = 0; i < records; i++) {
                expected.add(String.format("%d-%07d", i % 3, i));
                producer.send(new ProducerRecord<>(name, i % 3, "key", expected.get(i)));
            }
        }
        expected.sort(null); // by partition, then in the order sent
        requireEqual("input", expected, readAll(name));

        int transactions = 0;
        try (var consumer = newGroupMember("max.poll.records=20"); var producer = newTransactionalProducer()) {
            producer.initTransactions();
            long deadline = System.nanoTime() + TIMEOUT.toNanos();
            for (int copied = 0; copied < records; ) {
                var polled = consumer.poll(POLL_TIMEOUT);
                if (polled.isEmpty()) {
                    checkDeadline(deadline);
                    continue;
                }
                deadline = System.nanoTime() + TIMEOUT.toNanos();
                producer.beginTransaction();
                Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>();
                for (var record : polled) {
                    producer.send(new ProducerRecord<>(output, record.partition(), record.key(), record.value()));
                    next.put(new TopicPartition(name, record.partition()), new OffsetAndMetadata(record.offset() + 1));
                }
                producer.sendOffsetsToTransaction(next, consumer.groupMetadata());
                if (transactions++ % 3 == 0) {
                    producer.flush(); // so that there are aborted records to hide
                    producer.abortTransaction();
                    polled.partitions().forEach(p -> consumer.seek(p, polled.records(p).get(0).offset()));
                } else {
                    producer.commitTransaction();
                    copied += polled.count();
                }
            }
            long committed = consumer.committed(consumer.assignment()).values().stream()
                .filter(Objects::nonNull).mapToLong(OffsetAndMetadata::offset).sum();
            requireEqual("sum of committed offsets", (long) records, committed);
        }
        requireEqual("output", expected, readAll(output));
        System.out.printf("ok: %d records copied exactly once and in order by %d transactions%n", records, transactions);
    }

    static void requireEqual(String description, Object expected, Object actual) {
        if (!expected.equals(actual)) {
            throw new AssertionError(description + ": expected " + expected + ", got " + actual);
        }
    }

    /** Prints a call's result, or the exception and, after "<-", its causes. */
    static boolean printResult(String step, Callable<?> call) {
        try {
            System.out.println(step + " => " + call.call());
            return true;
        } catch (Exception thrown) {
            List<String> chain = new ArrayList<>();
            for (Throwable e = thrown instanceof ExecutionException ? thrown.getCause() : thrown; e != null; e = e.getCause()) {
                chain.add(e.getClass().getSimpleName());
            }
            System.out.println(step + " => " + String.join(" <- ", chain));
            return false;
        }
    }

    static boolean printOutcome(String step, Action action) {
        return printResult(step, () -> {
            action.run();
            return "ok";
        });
    }

    static void sleep(int millis) throws InterruptedException {
        System.out.println("sleep " + millis / 1000 + "s");
        Thread.sleep(millis);
    }

    static void checkDeadline(long deadline) {
        if (System.nanoTime() - deadline > 0) {
            throw new TimeoutException("no progress in " + TIMEOUT.toSeconds() + " s");
        }
    }

    static Map<String, Object> buildConfig(String... settings) {
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", bootstrap));
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            config.put(pair[0], pair[1]);
        }
        return config;
    }

    static String[] mergeSettings(String[] overrides, String... defaults) {
        List<String> all = new ArrayList<>(List.of(defaults));
        all.addAll(List.of(overrides));
        return all.toArray(String[]::new);
    }

    static KafkaProducer<String, String> newProducer(String... settings) {
        return new KafkaProducer<>(buildConfig(settings), new StringSerializer(), new StringSerializer());
    }

    static KafkaProducer<String, String> newTransactionalProducer(String... settings) {
        return newProducer(mergeSettings(settings, "transactional.id=" + name));
    }

    static KafkaConsumer<String, String> newConsumer(String... settings) {
        var config = buildConfig(mergeSettings(settings, "isolation.level=read_committed", "auto.offset.reset=earliest", "enable.auto.commit=false"));
        return new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    }

    static KafkaConsumer<String, String> newGroupMember(String... settings) {
        var consumer = newConsumer(mergeSettings(settings, "group.id=" + name, "max.poll.records=1"));
        consumer.subscribe(List.of(name));
        return consumer;
    }

    static TopicPartition getCasePartition() {
        return new TopicPartition(name, 0);
    }

    static Map<TopicPartition, OffsetAndMetadata> buildOffsets(long offset) {
        return Map.of(getCasePartition(), new OffsetAndMetadata(offset));
    }

    static String sendValue(KafkaProducer<String, String> producer, String value) throws Exception {
        return "offset=" + producer.send(new ProducerRecord<>(name, value)).get().offset();
    }

    static void produceValues(String... values) throws Exception {
        System.out.println("given " + String.join(" ", values));
        try (var producer = newProducer()) {
            for (String value : values) {
                sendValue(producer, value);
            }
        }
    }

    static void beginAndSend(KafkaProducer<String, String> producer, String value) {
        printOutcome("initTransactions", producer::initTransactions);
        printOutcome("beginTransaction", producer::beginTransaction);
        printResult("send " + value, () -> sendValue(producer, value));
    }

    /** Polls until there is a record. */
    static String pollValue(KafkaConsumer<String, String> consumer) {
        return consumer.poll(TIMEOUT).iterator().next().value();
    }

    /** Fetches through a second consumer, which waits for pending offsets and commits nothing. */
    static Object fetchCommittedOffset() {
        try (var observer = newConsumer("group.id=" + name)) {
            var offset = observer.committed(Set.of(getCasePartition())).get(getCasePartition());
            return offset == null ? "none" : offset.offset();
        }
    }

    static int countActiveProducers() throws Exception {
        return admin.describeProducers(List.of(getCasePartition())).partitionResult(getCasePartition()).get().activeProducers().size();
    }

    /** Reads a topic, partition by partition, once every transaction in it has ended. */
    static List<String> readAll(String topic) {
        try (var consumer = newConsumer(); var uncommitted = newConsumer("isolation.level=read_uncommitted")) {
            long deadline = System.nanoTime() + TIMEOUT.toNanos();
            var partitions = consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
            var ends = uncommitted.endOffsets(partitions);
            consumer.assign(partitions);
            Map<Integer, List<String>> values = new TreeMap<>();
            while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                checkDeadline(deadline);
                for (ConsumerRecord<String, String> record : consumer.poll(POLL_TIMEOUT)) {
                    values.computeIfAbsent(record.partition(), p -> new ArrayList<>()).add(record.value());
                }
            }
            return values.values().stream().flatMap(List::stream).toList();
        }
    }
}
