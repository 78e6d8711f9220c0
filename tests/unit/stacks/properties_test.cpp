// Random nodes and jobs. A failure prints its seed.
#include <random>
#include <set>

#include "core/base/text.hpp"
#include "core/stacks/provider_filter.hpp"
#include "tests/unit/stacks/node.hpp"

namespace fabric_check {
namespace {

constexpr unsigned property_seeds = 4000;

class RandomCase {
 public:
  explicit RandomCase(unsigned seed) : random_(seed) {
    node.selection.fabric = pick({Fabric::tcp, Fabric::ib, Fabric::roce});
    node.selection.asked = one_in(3);
    node.selection.export_when = one_in(4) ? ExportWhen::always : ExportWhen::needed;
    node.selection.interface_corrected = one_in(8);
    node.selection.ports_left_out = one_in(4);
    if (one_in(4)) node.selection.pkey = 0x8001;
    if (one_in(3)) node.selection.gid_kind = pick({GidKind::roce_v1, GidKind::roce_v2_ipv4});
    for (const char* device : {"mlx5_0", "mlx5_1", "mlx5_10", "rxe0"}) {
      for (int number = 1, count = pick({0, 1, 1, 2}); number <= count; ++number) add_port(device, number);
    }
    if (one_in(2)) add_providers();
    for (const std::string_view name : transport_variables()) {
      if (one_in(name.ends_with("PROVIDER") ? 2 : 6)) job.emplace(name, random_value(name));
      if (one_in(12) && is_read_from_files(name)) node.files.values[std::string{name}] = {random_value(name), "file"};
    }
    if (one_in(6)) node.files.unknown[pick({"NCCL_", "UCX_", "OMPI_MCA_", "MV2_", "FI_"})] = "unreadable";
  }

  TestNode node;
  Environment job;

 private:
  static bool is_read_from_files(std::string_view name) {
    return contains(std::array{"NCCL", "UCX", "OMPI", "MV2", "FI"}, name.substr(0, name.find('_')));
  }

  bool one_in(unsigned count) { return random_() % count == 0; }

  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return *(values.begin() + random_() % values.size());
  }

  void add_port(const char* device, int number) {
    const Fabric fabric = pick({Fabric::ib, Fabric::roce});
    const bool active = !one_in(5);
    Port& port = node.add_port(device, fabric, active && fabric == node.selection.fabric && !one_in(4), number);
    if (!active) port.state = PortState::down;
    if (!contains(node.selection.usable, port.label()) && one_in(2)) {
      node.selection.aside[port.label()] = {
          pick({AsidePort::other, AsidePort::management, AsidePort::unfit, AsidePort::ignored}),
          std::string{name_of(fabric)}};
    }
    node.inventory.dapl.push_back({"dapl-" + port.netdev, "libdaploscm.so.2", device, number});
  }

  void add_providers() {
    Providers& providers = node.selection.providers.emplace();
    for (const char* name : {"psm3", "verbs", "tcp", "sockets"}) {
      if (one_in(4)) {
        providers.broken.push_back({name, "fi_enable"});
      } else if (!one_in(5)) {
        (one_in(2) ? providers.working : providers.untested).emplace_back(name);
      }
    }
  }

  std::string random_value(std::string_view name) {
    std::string value = pick({"", "", "", "", "^", "="});
    for (int words = pick({0, 1, 1, 1, 1, 2, 3}); words > 0; --words) {
      value += name.ends_with("OFI_PROVIDER") || name == "FI_PROVIDER"
                   ? pick({"verbs", "psm3", "tcp", "sockets", "verbs;ofi_rxm", "ofi_rxm", "efa", "TCP", "\xff"})
                   : pick({"mlx5_0", "mlx5_1", "mlx5_1:1", "mlx5_0:2", "rxe0:1", "mlx",        "rail0",
                           "rail1",  "eth0",   "0",        "1",        "2",      "3",          "0x8001",
                           "all",    "auto",   "*",        "tcp",      "ofa",    "dapl-rail0", "\xff\n"});
      if (words > 1) value += pick({",", ",", ":"});
    }
    return value;
  }

  std::mt19937 random_;
};

void for_random_cases(const std::function<void(const TestNode&, const Environment&)>& check) {
  for (unsigned seed = 0; seed < property_seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const RandomCase random{seed};
    check(random.node, random.job);
  }
}

TEST(Properties, EveryChangeIsARealOneWithAReason) {
  for_random_cases([](const TestNode& node, const Environment& job) {
    for (const Change& change : node.changes(job)) {
      EXPECT_NE(change.value, "") << change.name;
      EXPECT_NE(change.value, change.old_value) << change.name;
      EXPECT_EQ(change.old_value, job.contains(change.name) ? std::optional{job.at(change.name)} : std::nullopt);
      EXPECT_EQ(change.value.value_or(""), printable(change.value.value_or(""))) << change.name;
      EXPECT_FALSE(change.reason.empty()) << change.name;
      EXPECT_TRUE(is_transport_variable(change.name)) << change.name;
    }
  });
}

TEST(Properties, CorrectingTwiceEqualsCorrectingOnce) {
  for_random_cases([](const TestNode& node, const Environment& job) {
    for (const Change& change : node.changes(node.corrected(job))) {
      ADD_FAILURE() << change.name << ": " << (job.contains(change.name) ? job.at(change.name) : unset) << ", then "
                    << change.old_value.value_or(unset) << ", then " << change.value.value_or(unset) << ": "
                    << change.reason;
    }
  });
}

using Labels = std::set<std::string>;

// What each library would use. The real libraries judge this reading in tests/twin/judges.bats.
std::map<std::string, Labels> ports_in_use(const TestNode& node, const Environment& job) {
  std::map<std::string, Labels> used;
  for (const Reasoning& one : node.corrections(job).reasoning) {
    const bool is_of_interfaces = contains(one.library, ',') || one.library == "Gloo";
    if (!is_of_interfaces && one.library != "UCX before 1.21")
      used[one.library] = {one.before.begin(), one.before.end()};
  }
  return used;
}

bool is_bad(const TestNode& node, const std::string& label) {
  const auto aside = node.selection.aside.find(label);
  if (aside == node.selection.aside.end()) return !contains(node.selection.usable, label);
  return aside->second.kind == AsidePort::unfit || aside->second.kind == AsidePort::ignored;
}

// With a fabric to run on. A library whose files are not known is left alone on a healthy node.
void for_each_library(
    const std::function<void(const TestNode&, const std::string&, const Labels&, const Labels&)>& check) {
  for_random_cases([&](const TestNode& node, const Environment& job) {
    if (node.selection.usable.empty() || !node.files.unknown.empty()) return;
    const auto before = ports_in_use(node, job);
    for (const auto& [library, after] : ports_in_use(node, node.corrected(job))) {
      SCOPED_TRACE(library);
      if (before.contains(library)) check(node, library, before.at(library), after);
    }
  });
}

TEST(Properties, ACorrectionOnlySubtracts) {
  unsigned narrowed = 0;
  for_each_library(
      [&](const TestNode& node, const std::string& /*library*/, const Labels& before, const Labels& after) {
        const auto is_left = [&](const std::string& label) { return after.contains(label); };
        const auto is_usable = [&](const std::string& label) { return contains(node.selection.usable, label); };
        if (node.selection.asked || std::none_of(before.begin(), before.end(), is_usable)) return;
        if (std::none_of(before.begin(), before.end(), is_left)) return;
        EXPECT_TRUE(std::includes(before.begin(), before.end(), after.begin(), after.end()));
        narrowed += after != before ? 1U : 0U;
      });
  EXPECT_GT(narrowed, property_seeds / 10);
}

// PSM3 opens only a device's first Active port.
bool has_usable_first_port(const TestNode& node) {
  std::set<std::string> devices;
  return std::any_of(node.inventory.ports.begin(), node.inventory.ports.end(), [&](const Port& port) {
    return port.active() && devices.insert(port.device).second && contains(node.selection.usable, port.label());
  });
}

TEST(Properties, NoBadPortIsLeft) {
  for_each_library([](const TestNode& node, const std::string& library, const Labels& before, const Labels& after) {
    if (library == "PSM3" && !has_usable_first_port(node)) return;
    // Where one prefix would cost working rails, only the device that is taken first must be good.
    const auto is_left = [&](const Port& port) { return after.contains(port.label()); };
    const auto first = std::ranges::find_if(node.inventory.ports, is_left);
    const bool keeps_rails = library.ends_with("verbs") && after == before && after.size() > 2;
    if (keeps_rails && !is_bad(node, first->label())) return;
    for (const std::string& label : after) {
      // Its one prefix could leave such a port out only with good rails too, which a healthy node must keep.
      if (library.ends_with("verbs") && node.selection.aside.contains(label)) continue;
      EXPECT_FALSE(is_bad(node, label)) << label;
    }
  });
}

TEST(Properties, ASelectionThatWorksIsUntouched) {
  unsigned kept = 0;
  for_each_library([&](const TestNode& node, const std::string& library, const Labels& before, const Labels& after) {
    // Its rail count must follow that of the other nodes.
    if (library.starts_with("MVAPICH") && node.selection.ports_left_out) return;
    const auto is_usable = [&](const std::string& label) { return contains(node.selection.usable, label); };
    if (before.empty() || !std::all_of(before.begin(), before.end(), is_usable)) return;
    EXPECT_EQ(after, before);
    ++kept;
  });
  EXPECT_GT(kept, property_seeds / 10);
}

TEST(Properties, TheTwoProviderVariablesAgree) {
  for_random_cases([](const TestNode& node, const Environment& job) {
    const Environment after = node.corrected(job);
    const bool corrects = node.selection.fabric == Fabric::tcp || !node.selection.usable.empty();
    if (!corrects || !after.contains("FI_PROVIDER") || !after.contains("I_MPI_OFI_PROVIDER")) return;
    const std::vector<std::string> intel = parse_provider_filter(after.at("I_MPI_OFI_PROVIDER")).named();
    const auto admitted = [&](const std::string& name) {
      return parse_provider_filter(after.at("FI_PROVIDER")).admits(name);
    };
    EXPECT_TRUE(intel.empty() || std::any_of(intel.begin(), intel.end(), admitted))
        << after.at("FI_PROVIDER") << " against " << after.at("I_MPI_OFI_PROVIDER");
  });
}

}  // namespace
}  // namespace fabric_check
