# A publication FOR ALL TABLES sends the catalog of storage, which must not reach the subscriber's.

use strict;
use warnings;

use Test::More;
use Widecol::Server;

my $publisher = Widecol::Server->launch('publisher', 'wal_level = logical', 'max_wal_senders = 4');
my $subscriber = Widecol::Server->launch('subscriber');

# The same statements give both servers a table with the same OID.
$_->query('CREATE FOREIGN TABLE t (k text) SERVER widecol; CREATE TABLE ordinary (n int)')
  for $publisher, $subscriber;
$subscriber->query(q{INSERT INTO t VALUES ('kept')});
my $catalog = $subscriber->query('TABLE widecol.storage');

$publisher->query('CREATE PUBLICATION everything FOR ALL TABLES');
my $connection = $publisher->connstr('postgres');
$subscriber->query("CREATE SUBSCRIPTION s CONNECTION \$\$$connection\$\$ PUBLICATION everything");
$subscriber->wait_for_subscription_sync($publisher, 's');

$publisher->query(<<'SQL');
CREATE FOREIGN TABLE other (k text) SERVER widecol;
TRUNCATE t;
DROP FOREIGN TABLE t;
INSERT INTO ordinary VALUES (1);
SQL
$publisher->wait_for_catchup('s');

is($subscriber->query('TABLE ordinary'), 1, 'replication goes on');
is($subscriber->query('TABLE widecol.storage'), $catalog, 'the catalog is unchanged');
is($subscriber->query('TABLE t'), 'kept', 'and the table still has its rows');

done_testing;
