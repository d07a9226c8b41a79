-- 'properties.acks' = 'all'
CREATE TABLE IF NOT EXISTS `invoices` (id STRING) WITH (
  'connector' = 'kafka',
  'properties.sasl.jaas.config' = 'PlainLoginModule required password="example-secret";',
  'properties.acks' = '1'
);
CREATE TEMPORARY TABLE orders (id STRING) WITH (
  'connector' = 'kafka',
  'properties.auto.offset.reset' = 'earliest',
  'scan.startup.mode' = 'latest-offset'
);
INSERT INTO invoices SELECT id FROM orders;
