import java.util.HashMap;
import java.util.Map;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Copies each record of "orders" to "invoices", exactly once. With the argument local-transaction it has a
 * common bug: the template's transaction is not the container's, so it does not include the consumer's offsets.
 */
@Configuration(proxyBeanMethods = false)
@EnableKafka
public class Listener {
    private static final String SERVERS = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    private static boolean usesLocalTransaction;

    private final DefaultKafkaProducerFactory<String, String> producerFactory = new DefaultKafkaProducerFactory<>(
        Map.of("bootstrap.servers", SERVERS, "transactional.id", System.getenv("TXNSIM_INSTANCE") + "-"),
        new StringSerializer(), new StringSerializer());
    private final KafkaTemplate<String, String> template = new KafkaTemplate<>(producerFactory);

    public static void main(String[] arguments) {
        usesLocalTransaction = arguments.length > 0 && arguments[0].equals("local-transaction");
        new AnnotationConfigApplicationContext(Listener.class).registerShutdownHook();
    }

    @KafkaListener(topics = "orders", groupId = "invoicing")
    public void handleOrder(ConsumerRecord<String, String> order) {
        if (usesLocalTransaction) {
            template.executeInTransaction(operations -> operations.send("invoices", order.key(), order.value()));
        } else {
            template.send("invoices", order.key(), order.value());
        }
    }

    /** Exits after fencing, so that a new process resumes from the committed offsets. */
    @EventListener
    public void handleConsumerStop(ConsumerStoppedEvent event) {
        if (event.getReason() == ConsumerStoppedEvent.Reason.FENCED) {
            Runtime.getRuntime().halt(1);
        }
    }

    @Bean
    ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory() {
        Map<String, Object> config = new HashMap<>();
        config.put("bootstrap.servers", SERVERS);
        config.put("isolation.level", "read_committed");
        config.put("auto.offset.reset", "earliest");
        var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(config, new StringDeserializer(), new StringDeserializer()));
        if (!usesLocalTransaction) {
            factory.getContainerProperties().setKafkaAwareTransactionManager(new KafkaTransactionManager<>(producerFactory));
            // By default a fenced producer's records are skipped, and a transaction timeout fences it.
            factory.getContainerProperties().setStopContainerWhenFenced(true);
            // The default skips a record after ten failed attempts.
            factory.setAfterRollbackProcessor(new DefaultAfterRollbackProcessor<>(new FixedBackOff(100, FixedBackOff.UNLIMITED_ATTEMPTS)));
        }
        return factory;
    }
}
