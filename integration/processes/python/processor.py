"""Copies each record of `orders` to `invoices`, exactly once.

With the argument `offsets-outside-transaction` it has a common bug: it commits the
consumer's offsets after the transaction, so a crash in between duplicates the outputs.
With `no-watchdog` it does not recover from a hang in librdkafka: see ../README.md.
"""

import faulthandler
import os
import sys

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

COMMITS_OFFSETS_SEPARATELY = "offsets-outside-transaction" in sys.argv[1:]
HAS_WATCHDOG = "no-watchdog" not in sys.argv[1:]
WATCHDOG_TIMEOUT_SECONDS = 120


def call_with_retry(function, *arguments):
    """Calls function until it succeeds or raises an error that is not retriable."""
    while True:
        try:
            return function(*arguments)
        except KafkaException as exception:
            if not exception.args[0].retriable():
                raise


def process_message(consumer, producer, message):
    # The metadata is read before any call that could block, so that a zombie's commit is fenced.
    group_metadata = consumer.consumer_group_metadata()
    positions = [TopicPartition(message.topic(), message.partition(), message.offset() + 1)]
    producer.begin_transaction()
    producer.produce("invoices", key=message.key(), value=message.value())
    if COMMITS_OFFSETS_SEPARATELY:
        call_with_retry(producer.commit_transaction)
        consumer.commit(offsets=positions, asynchronous=False)
        return
    call_with_retry(producer.send_offsets_to_transaction, positions, group_metadata)
    call_with_retry(producer.commit_transaction)


def main():
    servers = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
    producer = Producer({"bootstrap.servers": servers, "transactional.id": os.environ["TXNSIM_INSTANCE"]})
    call_with_retry(producer.init_transactions)
    consumer = Consumer({
        "bootstrap.servers": servers,
        "group.id": "invoicing",
        "isolation.level": "read_committed",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        "max.poll.interval.ms": 60000,
    })
    consumer.subscribe(["orders"])
    while True:
        if HAS_WATCHDOG:  # exits the process if this iteration exceeds the timeout
            faulthandler.dump_traceback_later(WATCHDOG_TIMEOUT_SECONDS, exit=True)
        message = consumer.poll(1.0)
        if message is not None and message.error() is None:
            process_message(consumer, producer, message)


if __name__ == "__main__":
    try:
        main()
    except KafkaException as exception:
        # The supervisor restarts the process, which aborts the transaction and resumes from the committed offsets.
        print(exception, file=sys.stderr, flush=True)
        os._exit(1)
