// Computes a deferred step together with the pending work that nothing else reads.
#include <algorithm>
#include <numeric>

#include "primitives/deferred/product.h"
#include "primitives/deferred/steps.h"

namespace nd {
namespace {

using kernels::Instruction;

constexpr size_t kMostSteps = 32;

/// How many adjacent elements of a broadcast to `shape` share each element of x, if x is its whole
/// buffer in order and is broadcast along last axes alone. Otherwise 0.
int64_t repeats_of(const NDArray& x, const Shape& shape) {
  if (!x.is_contiguous() || x.buffer()->size() != x.size() * size_of(x.dtype())) return 0;
  const Shape own = Shape::filled(shape.size() - x.ndim(), 1) + x.shape();
  const auto [rest, _] = std::ranges::mismatch(own, shape);
  const bool spreads = std::all_of(rest, own.end(), [](int64_t size) { return size == 1; });
  return spreads ? element_count(shape) / x.size() : 0;
}

/// A buffer that the group reads or writes.
struct Member {
  Buffer* buffer;
  Recipe* recipe;
  int64_t size;
  uint32_t uses = 0;
  /// Whether every use reads it in order and as it is stored.
  bool in_order = true;
  size_t reader = 0;  // the last met
  bool is_decided = false;
  bool is_inside = false;
  size_t instruction = 0;
};

class Group {
 public:
  Group(Buffer& root, Step& step) : members_{{&root, &step, element_count(step.shape)}} {
    rows_ = most_ = members_[0].size;
    take_in(0);
    // Newest first, so that all of a member's readers are decided before it is.
    while (steps_.size() < kMostSteps) {
      Member* next = nullptr;
      for (Member& member : members_) {
        if (member.is_decided || !member.recipe) continue;
        if (!next || member.recipe->serial > next->recipe->serial) next = &member;
      }
      if (!next) return;
      next->is_decided = true;
      if (next->recipe->kind == Recipe::Kind::kStep && is_own(*next))
        take_in(next - members_.data());
    }
  }

  /// Computes one product with the steps after it that its kernel can do. False if there is none.
  bool finish_a_product() {
    for (const Member& member : members_) {
      if (!member.recipe || member.recipe->kind != Recipe::Kind::kProduct) continue;
      const auto& product = static_cast<const Product&>(*member.recipe);
      Epilogue epilogue = product.epilogue();
      const Member* last = &member;
      while (last != members_.data() && last->uses == 1 && is_own(*last)) {
        const Member& reader = members_[last->reader];
        if (reader.size != last->size || !epilogue.absorb(step_of(reader), last->buffer)) break;
        last = &reader;
      }
      last->buffer->settle(*product.compute(epilogue).buffer());
      return true;
    }
    return false;
  }

  void run() {
    std::vector<Instruction> program;
    for (size_t i = steps_.size(); i-- > 0;) emit(members_[steps_[i]], program);
    const Member& root = members_[0];
    const uint64_t bytes = root.size * size_of(root.recipe->dtype);
    const auto spent = std::ranges::find_if(members_, [&](const Member& member) {
      return !member.is_inside && is_own(member) && member.size == root.size &&
             member.buffer->size() == bytes;
    });
    const Ref<Buffer> target =
        spent == members_.end() ? Buffer::allocate(bytes) : Ref<Buffer>::share(spent->buffer);
    kernels::run_program(program, rows_, target->data());
    root.buffer->settle(*target);
  }

 private:
  static const Step& step_of(const Member& member) { return static_cast<Step&>(*member.recipe); }
  static bool is_own(const Member& member) {
    return member.in_order && member.uses == member.buffer->references;
  }
  static const Shape& input_shape(const Step& step) {
    return step.loop.loop ? step.shape : step.inputs[0].shape();
  }
  static DType input_dtype(const Step& step, size_t i) {
    return step.loop.loop ? step.loop.inputs[i] : step.dtype;
  }

  Member& member_for(const NDArray& x) {
    const auto found = std::ranges::find(members_, x.buffer(), &Member::buffer);
    if (found != members_.end()) return *found;
    return members_.emplace_back(Member{x.buffer(), recipe_of(x), x.size()});
  }

  /// Unless the group's rows would grow too long for the cache.
  void take_in(size_t index) {
    const Step& step = step_of(members_[index]);
    const int64_t rows = std::gcd(rows_, members_[index].size);
    const int64_t most = std::max(most_, element_count(input_shape(step)));
    if (most / rows > int64_t{kernels::kLongestProgramRow}) return;
    rows_ = rows;
    most_ = most;
    members_[index].is_decided = members_[index].is_inside = true;
    steps_.push_back(index);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const NDArray& x = step.inputs[i];
      Member& input = member_for(x);
      ++input.uses;
      input.reader = index;
      input.in_order &= x.dtype() == input_dtype(step, i) && repeats_of(x, input_shape(step)) > 0;
    }
  }

  void emit(Member& member, std::vector<Instruction>& program) {
    const Step& step = step_of(member);
    const Shape& shape = input_shape(step);
    const auto length = static_cast<size_t>(element_count(shape) / rows_);
    Instruction own{step.loop.loop ? Instruction::kMap : Instruction::kFold, step.dtype,
                    static_cast<size_t>(member.size / rows_)};
    own.loop = step.loop.loop;
    own.fold = step.fold;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const NDArray& x = step.inputs[i];
      const Member& input = member_for(x);
      const DType dtype = input_dtype(step, i);
      own.operands[i] = program.size();
      if (!input.is_inside) {
        program.push_back({Instruction::kRead, dtype, length, {}, x.strided(), &shape});
      } else if (repeats_of(x, shape) > 1) {
        program.push_back({Instruction::kSpread, dtype, length, {input.instruction}});
      } else {
        own.operands[i] = input.instruction;
      }
    }
    member.instruction = program.size();
    program.push_back(own);
  }

  std::vector<Member> members_;
  /// The members that are inside, each before those that it reads.
  std::vector<size_t> steps_;
  int64_t rows_;
  int64_t most_;
};

}  // namespace

// Settling the buffer destroys this step.
void Step::fill(Buffer& buffer) {
  while (buffer.is_deferred()) {
    Group group(buffer, *this);
    if (!group.finish_a_product()) group.run();
  }
}

}  // namespace nd
