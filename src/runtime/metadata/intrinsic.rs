//! The one table of library methods whose meaning the VM knows, so that the JIT need not call them.

use crate::code::{BinaryOp, UnaryOp};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Method, Native, NativeType, Slots};

/// `Unsafe` names a field of a value type by a cookie from here on, in place of an offset. No instance is this large, and
/// the library keeps some offsets in an `int`.
pub const FIRST_COOKIE: i64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Unary(UnaryOp, Kind),
    Binary(BinaryOp, Kind),
    /// The bits of a float or a double, the same for every NaN.
    CanonicalBits,
    FirstArgument,
    /// Whether the compiler knows its argument.
    IsConstant,
    CurrentThread,
    GetClass,
    IdentityHash,
    IsInstance,
    RefersTo,
    KeepAlive,
    Clone,
    NewArray,
    AllocateInstance,
    CopyArray,
    /// `Arrays.fill` of a `byte[]` or a `boolean[]`, or of a range of it.
    FillBytes,
    CheckIndex,
    /// A UTF-16 unit in a `byte[]`.
    GetChar,
    PutChar,
    Bulk(Bulk),
    Fence {
        full: bool,
    },
    /// `Unsafe`, on a base and an offset.
    Raw(RawOperation, Scalar),
}

/// A loop over bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bulk {
    EqualBytes,
    CountPositives,
    IndexOfByte,
    HashBytes,
    Mismatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawOperation {
    Get,
    Put { is_volatile: bool },
    CompareAndSet,
    CompareAndExchange,
    Add,
    Exchange,
}

impl Method {
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        use Intrinsic::*;

        if !self.class().loader.is_boot() || self.info().is_none() {
            return None;
        }
        let class = self.class().name;
        Some(match (class.strip_prefix("java/lang/").unwrap_or(class), self.name, self.descriptor) {
            ("jdk/internal/misc/Unsafe", ..) => return self.unsafe_intrinsic(),
            ("Float", "floatToIntBits", _) | ("Double", "doubleToLongBits", _) => CanonicalBits,
            ("Object", "getClass", _) => GetClass,
            ("Object", "hashCode", _) | ("System", "identityHashCode", _) => IdentityHash,
            ("Object", "clone", _) => Clone,
            ("System", "arraycopy", _) => CopyArray,
            ("java/util/Arrays", "fill", "([BB)V" | "([ZZ)V" | "([BIIB)V" | "([ZIIZ)V") => FillBytes,
            ("Class", "isInstance", _) => IsInstance,
            ("Thread", "currentThread" | "currentCarrierThread", _) => CurrentThread,
            ("ref/Reference" | "ref/PhantomReference", "refersTo0", _) => RefersTo,
            ("ref/Reference", "reachabilityFence", _) => KeepAlive,
            ("reflect/Array", "newArray", _) => NewArray,
            ("invoke/MethodHandleImpl", "isCompileConstant", _) => IsConstant,
            ("invoke/MethodHandleImpl", "profileBoolean", _) => FirstArgument,
            ("StringUTF16", "getChar", _) => GetChar,
            ("StringUTF16", "putChar", _) => PutChar,
            ("StringLatin1", "equals", _) => Bulk(self::Bulk::EqualBytes),
            ("StringLatin1", "indexOfChar", _) => Bulk(self::Bulk::IndexOfByte),
            ("StringCoding", "countPositives", "([BII)I") => Bulk(self::Bulk::CountPositives),
            ("jdk/internal/util/ArraysSupport", "hashCodeOfUnsigned", "([BIII)I") => Bulk(self::Bulk::HashBytes),
            ("jdk/internal/util/ArraysSupport", "vectorizedMismatch", _) => Bulk(self::Bulk::Mismatch),
            ("jdk/internal/util/Preconditions", "checkIndex", _) => CheckIndex,
            _ => return self.numeric_intrinsic(),
        })
    }

    /// The intrinsics that are one operation on slots.
    pub fn numeric_intrinsic(&self) -> Option<Intrinsic> {
        use Intrinsic::{Binary, Unary};

        let class = self
            .class()
            .name
            .strip_prefix("java/lang/")
            .filter(|_| self.class().loader.is_boot() && self.is_static())?;
        matches!(class, "Math" | "StrictMath" | "Integer" | "Long" | "Float" | "Double").then_some(())?;
        let kind = Scalar::from(*self.parsed_descriptor().parameters.first()?).kind();
        Some(match self.name {
            "sqrt" => Unary(UnaryOp::Sqrt, kind),
            "abs" => Unary(UnaryOp::Abs, kind),
            "floor" => Unary(UnaryOp::Floor, kind),
            "ceil" => Unary(UnaryOp::Ceil, kind),
            "rint" => Unary(UnaryOp::Rint, kind),
            "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => {
                Unary(UnaryOp::Reinterpret, kind)
            }
            "numberOfLeadingZeros" => Unary(UnaryOp::LeadingZeros, kind),
            "numberOfTrailingZeros" => Unary(UnaryOp::TrailingZeros, kind),
            "bitCount" => Unary(UnaryOp::BitCount, kind),
            "reverseBytes" => Unary(UnaryOp::ReverseBytes, kind),
            "min" => Binary(BinaryOp::Min, kind),
            "max" => Binary(BinaryOp::Max, kind),
            "compare" if !kind.is_floating() => Binary(BinaryOp::Compare, kind),
            "rotateLeft" => Binary(BinaryOp::RotateLeft, kind),
            "multiplyHigh" => Binary(BinaryOp::MulHigh, kind),
            "unsignedMultiplyHigh" => Binary(BinaryOp::UnsignedMulHigh, kind),
            _ => return None,
        })
    }

    /// `Unsafe` names an access by its operation, its type and its ordering. On x86 only a volatile store needs more
    /// than the plain instruction.
    fn unsafe_intrinsic(&self) -> Option<Intrinsic> {
        const OPERATIONS: [(&str, RawOperation); 7] = [
            ("getAndAdd", RawOperation::Add),
            ("getAndSet", RawOperation::Exchange),
            ("compareAndSet", RawOperation::CompareAndSet),
            ("weakCompareAndSet", RawOperation::CompareAndSet),
            ("compareAndExchange", RawOperation::CompareAndExchange),
            ("get", RawOperation::Get),
            ("put", RawOperation::Put { is_volatile: false }),
        ];
        const TYPES: [(&str, Scalar); 8] = [
            ("Int", Scalar::Int),
            ("Long", Scalar::Long),
            ("Reference", Scalar::Ref),
            ("Byte", Scalar::Byte),
            ("Char", Scalar::Char),
            ("Short", Scalar::Short),
            ("Float", Scalar::Float),
            ("Double", Scalar::Double),
        ];
        match self.name {
            "allocateInstance" => return Some(Intrinsic::AllocateInstance),
            "fullFence" | "loadFence" | "storeFence" | "storeStoreFence" => {
                return Some(Intrinsic::Fence { full: self.name == "fullFence" });
            }
            _ => self.descriptor.starts_with("(Ljava/lang/Object;J").then_some(())?,
        }
        let (rest, operation) =
            OPERATIONS.iter().find_map(|&(verb, operation)| Some((self.name.strip_prefix(verb)?, operation)))?;
        let (ordering, scalar) = TYPES.iter().find_map(|&(name, scalar)| Some((rest.strip_prefix(name)?, scalar)))?;
        let takes_byte_order = ordering == "Unaligned" && self.descriptor.contains("Z)");
        let is_one_access =
            matches!(ordering, "" | "Plain" | "Opaque" | "Acquire" | "Release" | "Volatile" | "Unaligned");
        let operation = match operation {
            RawOperation::Put { .. } => RawOperation::Put { is_volatile: ordering == "Volatile" },
            RawOperation::Get => operation,
            _ => matches!(scalar, Scalar::Int | Scalar::Long | Scalar::Ref).then_some(operation)?,
        };
        (is_one_access && !takes_byte_order).then_some(Intrinsic::Raw(operation, scalar))
    }
}

impl Intrinsic {
    /// Code for the interpreter, where the method is native.
    pub(in crate::runtime) fn native(self) -> Option<Native> {
        let Intrinsic::Unary(op, kind) = self else { return None };
        let code = move |_, arguments: &Slots| Ok(op.apply(kind, arguments[0].get()));
        // SAFETY: the operation takes a number and makes one.
        Some(unsafe { Native::of_types(&[NativeType::Primitive], NativeType::Primitive, code) })
    }
}
