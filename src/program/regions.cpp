// Goes from the last node to the first. Each joins the region that first reads it, if it can, and
// otherwise a later one of the same space.
#include "program/regions.h"

#include <algorithm>

#include "kernels/fused/instruction.h"

namespace nd {
namespace {

using Kind = Form::Kind;
using Node = Dataflow::Node;
using Operand = Dataflow::Operand;

constexpr uint32_t kNone = Dataflow::kNone;
/// The longest axis that is unrolled within a loop.
constexpr int64_t kMaxWidth = 4;
constexpr int64_t kMaxColumns = kernels::FusedProgram::kMaxColumns;
/// In scalar instructions, roughly. A loop's values should stay in registers and the nearest cache.
constexpr int64_t kMaxLoopCost = 192;
constexpr int64_t kMaxTinyCost = 2048;
/// A loop runs where its last node stood, so all that it reads must live until then.
constexpr int kMaxLargeInputsKept = 6;
constexpr int64_t kLargeBytes = 1 << 16;
constexpr size_t kMaxSiblingsTried = 4;
constexpr size_t kMaxPieces = 9;
constexpr uint8_t kMaxPieceDepth = 3;
/// Pieces are copied a line at a time.
constexpr int64_t kMinPieceLine = 32;

/// A reduction as [outer, length, inner], if its axes are neighbours.
struct Folded {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

std::optional<Folded> folded_axes(const Node& node) {
  const Shape& shape = node.inputs[0].layout.shape;
  Folded folded;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const bool is_reduced = node.form.axes.contains(static_cast<int64_t>(axis));
    if (is_reduced && folded.inner > 1) return std::nullopt;
    (is_reduced ? folded.length : folded.length > 1 ? folded.inner : folded.outer) *= shape[axis];
  }
  return folded;
}

Shape domain_of(const Dataflow& flow, const Node& node) {
  if (node.form.kind == Kind::kReduce) return node.inputs[0].layout.shape;
  const Shape& shape = flow.output_of(node).shape();
  return node.form.kind == Kind::kMatmul ? shape + Shape{node.inputs[0].layout.shape.back()}
                                         : shape;
}

/// A gather's table is read anywhere, and so must be whole before the loop begins.
bool is_table(const Node& node, size_t input) {
  return node.form.kind == Kind::kGather && input == 0;
}

bool is_tiny(const Dataflow& flow, const Node& node) {
  constexpr int64_t kMax = Dataflow::kMaxTinyElements;
  if (node.form.kind <= Kind::kStrided || flow.output_of(node).size() > kMax) return false;
  if (node.form.kind == Kind::kMatmul && !is_float(flow.output_of(node).dtype())) return false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i].value != kNone && !is_table(node, i) && node.inputs[i].size() > kMax)
      return false;
  }
  return true;
}

/// The length of an input's last axis, if that is short and a tile cannot serve for it.
int64_t short_run(const Operand& input, const Shape& domain) {
  const Layout plain =
      coalesced({domain, strides_in(domain, input.layout.shape, input.layout.strides)});
  if (plain.shape.size() < 2 || plain.shape.back() > kMaxWidth) return 1;
  return plain.shape.size() == 2 && plain.strides[0] == 0 ? 1 : plain.shape.back();
}

/// The space that suits a node best, if a loop can compute it.
std::optional<Space> own_space(const Dataflow& flow, const Node& node) {
  const Kind kind = node.form.kind;
  if (kind != Kind::kMap && kind != Kind::kConvert && kind != Kind::kGather &&
      kind != Kind::kReduce) {
    return std::nullopt;
  }
  const Shape domain = domain_of(flow, node);
  int64_t width = 1;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (is_table(node, i)) continue;
    width = std::max(width, short_run(node.inputs[i], domain));
    // Alone, a copy transposes in tiles, and a fold follows the order of memory.
    const Dims strides = coalesced(node.inputs[i].layout).strides;
    const bool is_scattered = !strides.empty() && std::abs(strides.back()) > kMaxWidth;
    if (is_scattered && kind != Kind::kMap) return std::nullopt;
  }
  if (kind != Kind::kReduce) return Space{element_count(domain) / width};
  const std::optional<Folded> folded = folded_axes(node);
  if (!folded || folded->inner > kMaxWidth) return std::nullopt;
  if (folded->length * folded->inner <= kMaxWidth) return Space{folded->outer};
  if (folded->outer == 1) return Space{folded->length};
  if (folded->length <= kMaxWidth || folded->length > kMaxColumns) return std::nullopt;
  return Space{folded->outer * folded->length, folded->length};
}

class RegionFinder {
 public:
  explicit RegionFinder(const Dataflow& flow)
      : flow_(flow), group_of_(flow.nodes.size(), kNone), piece_depths_(flow.nodes.size()) {}

  FusedRegions find() {
    for (uint32_t n = flow_.nodes.size(); n-- > 0;) place(n);
    std::vector<uint32_t> order(groups_.size());
    for (uint32_t i = 0; i < order.size(); ++i) order[i] = i;
    std::ranges::sort(order, {}, [&](uint32_t i) { return groups_[i].position; });
    FusedRegions regions{{}, std::vector<uint32_t>(flow_.nodes.size(), kNone)};
    for (uint32_t i : order) {
      Group& group = groups_[i];
      std::ranges::reverse(group.nodes);
      for (uint32_t n : group.nodes) regions.region_of[n] = regions.list.size();
      const bool is_plain = group.nodes.size() == 1 && !group.reads_pieces && group.space &&
                            group.space->points > 1 && !is_unrolled(group);
      regions.list.push_back({std::move(group.nodes), is_plain ? std::nullopt : group.space});
    }
    return regions;
  }

 private:
  /// The node that it began with, or for tiny ones that which it comes just before; then how many
  /// groups it comes before that.
  using Position = std::pair<uint32_t, int32_t>;

  struct Group {
    Position position;
    uint32_t epoch;
    std::optional<Space> space;
    std::vector<uint32_t> nodes;
    int64_t cost = 0;
    int large_inputs_kept = 0;
    /// Its number of points may then no longer change.
    bool reads_pieces = false;
  };

  bool is_unrolled(const Group& group) const {
    return role_of(flow_, flow_.nodes[group.nodes[0]], *group.space)->width > 1;
  }

  /// The first group to need any of the node's results.
  uint32_t first_reader(const Node& node) const {
    uint32_t first = kNone;
    for (uint32_t output : node.outputs) {
      for (uint32_t user : flow_.values[output].users) {
        const uint32_t group = group_of_[user];
        if (first == kNone || groups_[group].position < groups_[first].position) first = group;
      }
    }
    return first;
  }

  void place(uint32_t n) {
    const Node& node = flow_.nodes[n];
    if (n + 1 == flow_.nodes.size() || flow_.nodes[n + 1].epoch != node.epoch)
      end_of_epoch_ = n + 1;
    const uint32_t reader = first_reader(node);
    const bool is_small = is_tiny(flow_, node);
    if (!is_small && can_stay_in_pieces(n)) {
      group_of_[n] = reader;
      return;
    }
    const std::optional<Space> space = is_small ? Space() : own_space(flow_, node);
    if (space && reader != kNone && try_joining(n, reader, *space)) return;
    std::vector<uint32_t>& kin = is_small ? tiny_groups_ : loop_groups_;
    for (size_t i = 1; space && i <= std::min(kin.size(), kMaxSiblingsTried); ++i) {
      const uint32_t sibling = kin[kin.size() - i];
      const Group& group = groups_[sibling];
      if (reader != kNone && !(group.position < groups_[reader].position)) continue;
      if (group.space->points == space->points && try_joining(n, sibling, *space)) return;
    }
    Position position{n, 0};
    if (is_small) {
      // As late as it can be, so that it stands between no two nodes that could share a loop.
      const Position end{end_of_epoch_, 0};
      position = reader == kNone ? end : std::min(end, groups_[reader].position);
      --position.second;
    }
    groups_.push_back({position, node.epoch, space});
    if (space && try_space(n, groups_.size() - 1, *space)) return kin.push_back(groups_.size() - 1);
    groups_.back().space.reset();
    groups_.back().nodes = {n};
    group_of_[n] = groups_.size() - 1;
  }

  bool try_joining(uint32_t n, uint32_t g, const Space& own) {
    const Group& group = groups_[g];
    if (!group.space || group.epoch != flow_.nodes[n].epoch) return false;
    const Space space = *group.space;
    if (own.points == 1 || space.points == 1)
      return own.points == space.points && try_space(n, g, space);
    if (space.columns == 0) {
      const bool may_change = own.points == space.points || !group.reads_pieces;
      const bool is_finer = own.points < space.points && space.points / own.points <= kMaxWidth;
      if (may_change && (own.columns > 0 || is_finer) && try_space(n, g, own)) return true;
      // The node may give one value for each row.
      const int64_t columns = space.points / own.points;
      if (columns > kMaxWidth && columns <= kMaxColumns && space.points % own.points == 0) {
        return try_space(n, g, {space.points, columns});
      }
    }
    // A loop that is not unrolled would copy such a node's short rows one by one.
    const bool is_too_fine = own.points < space.points && own.points > kMaxWidth * space.rows();
    return !is_too_fine && try_space(n, g, space);
  }

  /// How many large values, which no loop can compute for itself, the node is the last to read.
  int large_inputs_ending_at(uint32_t n) const {
    return std::ranges::count_if(flow_.nodes[n].inputs, [&](const Operand& input) {
      if (input.value == kNone) return false;
      const Dataflow::Value& value = flow_.values[input.value];
      if (value.kind != Dataflow::Value::kComputed || value.users.back() != n) return false;
      const Kind kind = flow_.nodes[value.producer].form.kind;
      return (kind <= Kind::kStrided || kind == Kind::kMatmul) &&
             value.array.size() * size_of(input.dtype) >= kLargeBytes;
    });
  }

  bool try_space(uint32_t n, uint32_t g, const Space& space) {
    Group& group = groups_[g];
    const int kept = group.large_inputs_kept + large_inputs_ending_at(n);
    if (!group.nodes.empty() && kept > std::max(group.large_inputs_kept, kMaxLargeInputsKept))
      return false;
    group_of_[n] = g;
    const bool is_new_space = !group.nodes.empty() && space != *group.space;
    int64_t cost = is_new_space ? 0 : group.cost;
    const auto fits = [&](uint32_t member) {
      const std::optional<Role> role = role_of(flow_, flow_.nodes[member], space);
      cost += role ? role->width : 0;
      return role && can_read(member, *role, space) && can_feed(member, *role, g, space);
    };
    if (!fits(n) || (is_new_space && !std::ranges::all_of(group.nodes, fits)) ||
        (!group.nodes.empty() && cost > (space.points == 1 ? kMaxTinyCost : kMaxLoopCost))) {
      group_of_[n] = kNone;
      return false;
    }
    group.space = space;
    group.cost = cost;
    group.large_inputs_kept = kept;
    group.nodes.push_back(n);
    return true;
  }

  bool can_read(uint32_t n, const Role& role, const Space& space) const {
    const Node& node = flow_.nodes[n];
    for (size_t i = 0; space.points > 1 && role.width > 1 && i < node.inputs.size(); ++i) {
      if (!is_table(node, i) && !unrolled_input(node.inputs[i], role)) return false;
    }
    return true;
  }

  /// Whether its readers in the group want, at each point, only what it computes for that point.
  bool can_feed(uint32_t n, const Role& role, uint32_t g, const Space& space) const {
    const uint32_t output = flow_.nodes[n].outputs[0];
    const int64_t count = role.kind == Role::kRowFold ? space.rows() : role.count;
    const int64_t width = flow_.values[output].array.size() / count;
    for (uint32_t user : flow_.values[output].users) {
      if (group_of_[user] != g) continue;
      if (role.kind == Role::kTotal || piece_depths_[user] > 0) return false;
      const Node& reader = flow_.nodes[user];
      for (size_t i = 0; i < reader.inputs.size(); ++i) {
        if (reader.inputs[i].value != output) continue;
        if (is_table(reader, i)) return false;
        if (space.points == 1) continue;
        const std::optional<Role> wanted = role_of(flow_, reader, space);
        const std::optional<Unrolled> read =
            wanted ? unrolled_input(reader.inputs[i], *wanted) : std::nullopt;
        if (!read) return false;
        const Layout expected = wanted->count == count ? Layout{{count}, {width}}
                                                       : Layout{{count, space.columns}, {width, 0}};
        if (read->points.shape != expected.shape || read->points.strides != expected.strides ||
            std::ranges::min(read->offsets) < 0 || std::ranges::max(read->offsets) >= width) {
          return false;
        }
      }
    }
    return true;
  }

  /// Whether all who read a concatenation or padding are loops that read a box of it in order.
  bool can_stay_in_pieces(uint32_t n) {
    const Node& node = flow_.nodes[n];
    if (node.form.kind != Kind::kPieces || node.form.pieces.size() > kMaxPieces) return false;
    const Dataflow::Value& value = flow_.values[node.outputs[0]];
    if (value.is_result || value.array.dim(-1) < kMinPieceLine) return false;
    for (const Piece& piece : node.form.pieces) {
      const bool converts =
          piece.input != Piece::kZeros && node.inputs[piece.input].dtype != value.array.dtype();
      if (converts) return false;
    }
    uint8_t depth = 1;
    for (uint32_t user : value.users) {
      depth = std::max<uint8_t>(depth, piece_depths_[user] + 1);
      if (flow_.nodes[user].epoch != node.epoch || !reads_boxes(user, node.outputs[0]))
        return false;
    }
    if (depth > kMaxPieceDepth) return false;
    piece_depths_[n] = depth;
    for (uint32_t user : value.users) groups_[group_of_[user]].reads_pieces = true;
    return true;
  }

  bool reads_boxes(uint32_t user, uint32_t value) const {
    const Node& reader = flow_.nodes[user];
    const Shape& whole = flow_.values[value].array.shape();
    if (piece_depths_[user] > 0) {
      return std::ranges::all_of(reader.form.pieces, [&](const Piece& piece) {
        if (piece.input == Piece::kZeros || reader.inputs[piece.input].value != value) return true;
        const int64_t offset = reader.inputs[piece.input].layout.offset + piece.offset;
        const std::optional<Box> box = box_of({piece.shape, piece.strides, offset}, whole);
        return box && box->shape == piece.shape;
      });
    }
    const std::optional<Space>& space = groups_[group_of_[user]].space;
    if (!space || space->points == 1) return false;
    for (size_t i = 0; i < reader.inputs.size(); ++i) {
      const Operand& input = reader.inputs[i];
      if (input.value != value) continue;
      const std::optional<Box> box = box_of(input.layout, whole);
      if (is_table(reader, i) || !box || box->shape.back() < kMinPieceLine ||
          input.size() != space->points ||
          element_count(domain_of(flow_, reader)) != space->points) {
        return false;
      }
    }
    return true;
  }

  const Dataflow& flow_;
  std::vector<Group> groups_;
  /// For a node that stays in pieces, the first group to read it.
  std::vector<uint32_t> group_of_;
  /// Above 0 for such a node: how many such stand between it and a loop, itself included.
  std::vector<uint8_t> piece_depths_;
  std::vector<uint32_t> tiny_groups_;
  std::vector<uint32_t> loop_groups_;
  uint32_t end_of_epoch_ = 0;
};

}  // namespace

std::optional<Role> role_of(const Dataflow& flow, const Node& node, const Space& space) {
  const Shape domain = domain_of(flow, node);
  const int64_t size = element_count(domain);
  if (space.points == 1) return Role{Role::kPointwise, 1, domain, size};
  const std::optional<Folded> folded =
      node.form.kind == Kind::kReduce ? folded_axes(node) : Folded{size};
  if (!folded) return std::nullopt;
  for (const int64_t count : {space.points, space.rows()}) {
    if (count < 2 || size % count != 0 || size / count > kMaxWidth) continue;
    Role role{Role::kPointwise, count, domain, size / count};
    if (folded->outer % count == 0) return role;
    if (count != space.points) break;
    if (folded->outer == 1 && folded->length == count) role.kind = Role::kTotal;
    if (folded->outer == space.rows() && folded->length == space.columns)
      role.kind = Role::kRowFold;
    if (role.kind != Role::kPointwise) return role;
  }
  return std::nullopt;
}

std::optional<Unrolled> unrolled_input(const Operand& input, const Role& role) {
  const Layout& own = input.layout;
  return unroll({role.domain, strides_in(role.domain, own.shape, own.strides), own.offset},
                role.width);
}

FusedRegions find_regions(const Dataflow& flow) { return RegionFinder(flow).find(); }

}  // namespace nd
