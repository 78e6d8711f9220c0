// The one rule of every stack: a correction only subtracts from what the library would use.
#pragma once

#include <functional>

#include "core/model/finding.hpp"
#include "core/model/inventory.hpp"
#include "core/stacks/frame/job_variables.hpp"
#include "core/stacks/reasoning.hpp"
#include "core/stacks/selection.hpp"

namespace fabric_check {

using PortList = std::vector<const Port*>;
using PortTest = std::function<bool(const Port&)>;
using InterfaceList = std::vector<const Interface*>;
using InterfaceTest = std::function<bool(const Interface&)>;

// How a library chooses among the Active ports.
struct PortUsage {
  std::string library;  // Its name in the reasoning.
  std::string_view variable;
  PortTest sees;  // It could use such a port at all.
  PortTest selects;
  PortTest names;            // Its setting names this very port, and does not merely take it in.
  bool may_be_none = false;  // To select no port is a choice, and not a mistake.
};

struct InterfaceUsage {
  std::string library;
  std::string_view variable;
  InterfaceTest selects;
  bool is_default = false;
  bool takes_ipv6_link_local = false;  // Where it finds no other.
};

template <typename List>
struct Narrowing {
  List before;
  List after;           // Ports are in the order of their rails.
  Objection objection;  // Set if `after` must be exported.
};

// For a variable that takes one value, or none.
struct Rule {
  std::string_view name;
  Objection if_unset;  // To what the library would choose by itself.
  std::function<Objection(std::string_view)> if_set;
  std::string value;    // Empty: no value says it, so a wrong one is just unset.
  bool pinned = true;   // Whether export=always sets it.
  std::string neutral;  // What stands for unset, to outrank a file.
};

class Correction : public JobVariables {
 public:
  Correction(const Inventory& inventory, const Selection& selection, const Environment& job,
             const LibrarySettings& files);

  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] bool pins() const { return selection_.export_when == ExportWhen::always; }
  [[nodiscard]] bool on_tcp() const { return selection_.fabric == Fabric::tcp; }
  // InfiniBand, RoCE or iWARP: the fabrics that libraries drive through verbs.
  [[nodiscard]] bool on_verbs() const;

  // The job's, in rail order.
  [[nodiscard]] const PortList& good_ports() const { return good_; }
  // Those first, and then the others.
  [[nodiscard]] const PortList& active_ports() const { return active_; }
  // It is Active, and nothing has shown that it would not serve this job.
  [[nodiscard]] bool works(const Port* port) const;
  [[nodiscard]] bool is_management(const Port& port) const;
  [[nodiscard]] bool is_ignored(const Port& port) const;
  // With no number, the device's first Active port, which is what a library that takes only a device uses.
  [[nodiscard]] const Port* find_port(std::string_view device, std::optional<int> number = {}) const;

  // Takes out the ports that do not work, and a management NIC or a lesser fabric that is only mixed in if it
  // tidies. It adds ports only if none would be left.
  [[nodiscard]] Narrowing<PortList> narrowed(const PortUsage& usage) const;
  // The same for the interfaces that do not lead to the other nodes.
  [[nodiscard]] Narrowing<InterfaceList> narrowed(const InterfaceUsage& usage) const;
  // These two also add to the reasoning.
  Narrowing<PortList> narrow(const PortUsage& usage);
  Narrowing<InterfaceList> narrow(const InterfaceUsage& usage);
  void explain(const PortUsage& usage, const Narrowing<PortList>& ports);

  // Why these ports are taken out.
  [[nodiscard]] Reason against(const PortList& ports) const;
  // The objection to RDMA as such, when the job's fabric is TCP.
  [[nodiscard]] Objection against_rdma() const;
  // The objection to a library that picks its own network interface in a way that we cannot foresee.
  [[nodiscard]] Objection against_any_interface() const;
  [[nodiscard]] Objection against_interfaces(const InterfaceTest& selected) const;
  [[nodiscard]] Objection against_interface(std::string_view name) const;
  // Only such a job can run over loopback.
  [[nodiscard]] bool has_one_node() const;
  [[nodiscard]] bool has_fault(const Port& port) const { return aside(port) == nullptr && !is_good(port); }
  // The verified interface; empty if there is none that can be exported.
  [[nodiscard]] std::string interface() const;

  void apply(const Rule& rule);
  // Warns that this variable keeps a library off the job's fabric. `effect` is for any other way of being slow.
  void advise(std::string_view name, const std::string& library, const std::string& effect = "");

  // Warns of a setting that will fail, and that no value of ours would mend.
  void warn(const std::string& setting, const std::string& effect, const std::string& remedy);

  std::vector<Finding> advice;
  std::vector<Reasoning> reasoning;
  std::vector<NamedPath> paths;  // Those that the corrected settings still name.

 private:
  [[nodiscard]] const AsidePort* aside(const Port& port) const;

  [[nodiscard]] bool is_good(const Port& port) const;
  [[nodiscard]] PortList replacements(const PortList& lost, const PortTest& sees) const;
  [[nodiscard]] InterfaceList selected_interfaces(const InterfaceUsage& usage) const;
  [[nodiscard]] Objection against(const Interface& interface, bool is_named) const;

  const Inventory& inventory_;
  const Selection& selection_;
  PortList good_;
  PortList active_;
};

inline constexpr const char* pinned_reason = "export=always";
inline constexpr const char* no_fabric_reason = "the old value needs an RDMA fabric, and the job has none";
inline constexpr const char* loopback_reason = "loopback joins no two nodes";
inline constexpr const char* no_port_reason = "the old value selects no usable port";

}  // namespace fabric_check
