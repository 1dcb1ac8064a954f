#pragma once

#include <cstdint>

// The fields that we read of the tables in a .fb file, as ND4J 1.0.0-M2.1 numbers them.
namespace nd::samediff {

struct FlatGraph {
  enum : uint8_t {
    kVariables = 1,
    kNodes = 2,
    kConfiguration = 4,
    kLossVariables = 6,
    kTrainingConfig = 7,
    kUpdaterState = 8,
  };
};

struct FlatVariable {
  enum : uint8_t { kId, kName, kDType, kShape, kArray, kType = 6 };
  enum Type : uint8_t { kWeight, kConstant, kResult, kPlaceholder };
};

struct FlatNode {
  enum : uint8_t {
    kId,
    kName,
    kOpType,
    kProperties = 4,
    kInputs = 6,
    kTArgs = 8,
    kIArgs,
    kBArgs,
    kDimensions,
    kOutputNames = 15,
    kOpName,
    kOutputTypes,
    kScalar,
    kDArgs = 22,
    kStrings,
  };
  /// The types from kFirstReduction to kLastReduction have `keepDims` as their first bool.
  enum OpType : uint8_t {
    kFirstReduction = 5,
    kLastReduction = 9,
    kDistance = 16,
    kVariance = 17,
    kRandom = 20,
    kCustom = 21,
  };
};

struct FlatArray {
  enum : uint8_t { kShape, kBuffer, kDType, kByteOrder };
};

struct FlatProperties {
  enum : uint8_t { kName, kInts, kLongs, kBools = 5, kTexts };
};

struct IntPair {
  enum : uint8_t { kFirst, kSecond };
};

struct UpdaterState {
  enum : uint8_t { kWeight, kKeys, kValues };
};

}  // namespace nd::samediff
