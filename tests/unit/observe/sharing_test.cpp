// What `test --share` lets out.
#include <gmock/gmock-matchers.h>

#include <set>

#include "core/base/network.hpp"
#include "core/node/offline.hpp"
#include "core/observe/sysfs/snapshot.hpp"
#include "core/report/sharing/shared_test.hpp"
#include "tests/unit/observe/support.hpp"

namespace fabric_check {
namespace {

// Devices that are named for their GUIDs change names and order, so the ports go by their traits alone.
std::multiset<std::string> ports_and_roles(const std::string& root) {
  std::list<LocalMachine> machines;
  machines.emplace_back(
      NodeContext{.read_inventory = [&](Partitions wanted) { return read_inventory_or_throw(root, wanted); },
                  .opens_devices = false});
  const Verdict verdict = check_offline({.hosts = {"n1"}}, machines);
  std::multiset<std::string> ports;
  for (const auto& [node, ranks] : verdict.nodes) {
    for (const PortStatus& port : node.ports) {
      ports.insert(fmt::format("{} {} {} {:g} {} {}", port.number, name_of(port.fabric), name_of(port.state),
                               port.rate_gbps, name_of(port.role), contains(node.usable, port.label())));
    }
  }
  return ports;
}

// Every path and content of the archive. It must replay as the tree does.
std::string shared_text(const std::string& root, const Hosts& hosts, const Finding& finding, unsigned seed) {
  SharedTest test{.results = {.hosts = hosts, .outcomes = std::vector<Outcome>(hosts.size())},
                  .versions = {hosts[0] + ": Linux"}};
  test.results.verdict.findings = {{finding, RankSet::of(0)},
                                   {checks::name_wrong.finding({.message = "is secret.example.org"}), RankSet::of(0)}};
  test.snapshots[hosts[0]] = record_snapshot(root, files_that_checks_read()).value();
  std::seed_seq secret{seed};
  const Recording files = shared_files(test, secret);
  const Tree copy;
  EXPECT_TRUE(write_archive(files, copy.path("a.tar.gz")));
  unpack(copy.path("a.tar.gz"), copy);
  EXPECT_EQ(ports_and_roles(copy.path(hosts[0].starts_with("node") ? "machine1" : "node1")), ports_and_roles(root))
      << root;
  std::string text;
  for (const auto& [path, entry] : files.entries) text += path + "\n" + entry.content + "\n";
  return text;
}

// A machine with random names and addresses, in every form in which sysfs has them.
class SecretMachine {
 public:
  explicit SecretMachine(unsigned seed) : random_(seed) {
    const std::array<std::string, 4> stems{"gpu", "node", "rack7-cn", "ip-172-31-4-"};
    const std::string& stem = stems.at(seed % stems.size());
    const unsigned first = 100 + random_() % 800;
    for (unsigned number = first; number < first + 5; ++number) hosts.push_back(secret(stem + std::to_string(number)));
    const std::string list = secret(fold_hosts(hosts));
    std::string manifest = "format 1";
    std::string told = fmt::format("{}, {} and {}. {}.{}, ({})", hosts[1], hosts[2], list, hosts[3],
                                   secret("hpc.example.org"), hosts[4]);
    for (int card = 0; card < 3; ++card) told += add_card(card, manifest);
    tree.file(manifest_file, manifest);
    tree.file("etc/dat.conf", "# for " + secret("Example University"));
    tree.file("proc/driver/nvidia/version",
              "NVRM version: Open Kernel Module 550.54 (root@" + secret("builder9") + ")");
    tree.file("proc/sys/kernel/random/boot_id", secret(hex(8)) + "-1111-2222-3333-" + hex(12));
    finding = checks::port_unreachable.finding({.message = told, .observed = told, .expected = told, .remedy = told});
  }

  Tree tree;
  Hosts hosts;
  Finding finding;
  std::vector<std::string> secrets{"secret.example.org"};

 private:
  std::string secret(const std::string& text) { return secrets.emplace_back(text); }
  std::string hex(int digits) { return fmt::format("a{:015x}", random_() >> 4).substr(0, digits); }

  // Gives words about it, as a finding might have.
  std::string add_card(int card, std::string& manifest) {
    const std::string plain = secret(hex(16));
    const std::string guid = secret(
        fmt::format("{}:{}:{}:{}", plain.substr(0, 4), plain.substr(4, 4), plain.substr(8, 4), plain.substr(12)));
    const bool is_roce = card > 0;
    const std::string device = card == 1 ? "rocex" + plain : "mlx5_" + std::to_string(card);
    const std::string folder = "sys/class/infiniband/" + device;
    const std::string port = tree.port(device, 1, is_roce ? "Ethernet" : "InfiniBand");
    const std::string description = secret("realname" + hex(4)) + " HCA-1";
    tree.files(folder, {{"node_guid", guid},
                        {"sys_image_guid", guid},
                        {"node_desc", description},
                        {"hca_type", description},
                        {"node_type", "1: CA"},
                        {"device/vpd", "SN" + secret("MT" + hex(10))}});
    tree.files(port,
               {{"gids/0", "fe80:0000:0000:0000:" + guid}, {"lid", "0x5"}, {"sm_lid", "0x1"}, {"pkeys/0", "0xffff"}});
    if (!is_roce) return " 0x" + plain + " fe80:0000:0000:0000/1/" + guid;
    const std::array<unsigned, 3> octets{100 + static_cast<unsigned>(random_() % 100), 100U + card,
                                         100 + static_cast<unsigned>(random_() % 100)};
    const std::string ipv4 = secret(fmt::format("10.{}.{}.{}", octets[0], octets[1], octets[2]));
    const std::string ipv6 = secret(fmt::format("fd12:{}:{}::{}", hex(4), hex(4), hex(4)));
    const std::string interface = "enx" + secret(hex(12));
    tree.files(port, {{"gids/1", "0000:0000:0000:0000:0000:ffff:" +
                                     secret(fmt::format("0a{:02x}:{:02x}{:02x}", octets[0], octets[1], octets[2]))},
                      {"gid_attrs/types/0", "IB/RoCE v1"},
                      {"gid_attrs/types/1", "RoCE v2"},
                      {"gid_attrs/ndevs/0", interface},
                      {"gid_attrs/ndevs/1", interface}});
    manifest += fmt::format("\ninterface {} 9000 carrier{} {}/24 {}/64", interface, card == 2 ? " default-route" : "",
                            ipv4, ipv6);
    return fmt::format(" {0}:1 at {1}:4791, {1}. [{2}]:22 {2}: {3}.100 {4}", device, ipv4, ipv6, interface,
                       secret("52:54:00:" + hex(2) + ":" + hex(2) + ":" + hex(2)));
  }

  std::mt19937_64 random_;
};

TEST(Sharing, NoOriginalNameAddressGuidOrSerialIsInTheArchive) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const SecretMachine machine{seed};
    ASSERT_EQ(ports_and_roles(machine.tree.root()).size(), 3);
    const std::string text = shared_text(machine.tree.root(), machine.hosts, machine.finding, seed);
    for (const std::string& secret : machine.secrets)
      EXPECT_EQ(text.find(secret), std::string::npos) << secret << ", seed " << seed;
  }
}

TEST(Sharing, AnAddressHasOneStandInAndKeepsItsSubnet) {
  std::seed_seq seed{1};
  Disguise disguise{{"gpu1", "gpu2", "gpu3"}, seed};
  EXPECT_EQ(disguise.without_names("gpu[1-2] and gpu3, not gpu4"), "node[1-2] and node3, not gpu4");
  const std::string first = disguise.without_addresses("10.1.2.3/24");
  EXPECT_EQ(disguise.without_addresses("10.1.2.3/24"), first);
  EXPECT_TRUE(in_network(disguise.without_addresses("10.1.2.200"), first));
  EXPECT_FALSE(in_network(disguise.without_addresses("10.1.3.3"), first));
  EXPECT_EQ(disguise.without_addresses("::ffff:10.1.2.3"), "::ffff:" + host_of(first));
  const std::string others =
      "0000:40:00.0 mlx5_0:1 28.39.1002 123456789012345678 127.0.0.1 fe80:0000:0000:0000:0000:0000:0000:0000";
  EXPECT_EQ(disguise.without_addresses(others), others);
}

TEST(Sharing, APeersSnapshotCannotWriteOutsideItsTree) {
  const Tree tree;
  const Recording::Entry link{Recording::Kind::link, tree.root()};
  const Recording::Entry folder{};
  EXPECT_TRUE(write_archive({{{"a", folder}, {"a/b", link}}}, tree.path("good.tar.gz")));
  for (const Recording& bad : {Recording{{{"a", link}, {"a/b", link}}}, Recording{{{"..", folder}, {"../b", link}}},
                               Recording{{{"/b", link}}}})
    EXPECT_THAT(write_archive(bad, tree.path("bad.tar.gz")).error(), testing::HasSubstr("bad path"));
}

TEST_F(Corpus, ASharedSnapshotReplaysAlikeAndHasNoneOfItsGuids) {
  for (const std::string& archive : files("sysfs", ".tar.gz")) {
    const Tree tree;
    unpack(archive, tree);
    const std::string root = tree.path(std::filesystem::path{archive}.stem().stem());
    const std::string text = shared_text(root, {"gpu1"}, {}, 1);
    for (const Port& port : inventory_of(root).ports) {
      const bool has_guid = port.guid.find_first_not_of("0:") != std::string::npos;
      EXPECT_FALSE(has_guid && text.find(port.guid) != std::string::npos) << archive << " " << port.guid;
    }
  }
}

}  // namespace
}  // namespace fabric_check
