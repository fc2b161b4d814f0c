//! The one table of bytecode instructions: number, name, operand format and stack effect.
//!
//! A stack effect lists what is popped, deepest first, then `>` and what is pushed: `I`nt, `J` for long, `F`loat,
//! `D`ouble or `A` for a reference. It is empty where it depends on the operand or on what the stack holds.

/// How an instruction's operand is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    None,
    /// A number that is part of the opcode.
    Number(i8),
    Byte,
    Short,
    Local,
    /// A local variable that is part of the opcode.
    FixedLocal(u8),
    Increment,
    NarrowPool,
    Pool,
    Interface,
    Dynamic,
    Dimensions,
    ElementType,
    Branch,
    WideBranch,
    Table,
    Lookup,
    Wide,
}

macro_rules! opcodes {
    ($($number:literal $name:ident $mnemonic:literal $format:expr, $effect:literal;)*) => {
        /// The first byte of an instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $($name = $number,)*
        }

        impl Opcode {
            /// The opcode with this number.
            #[inline]
            pub fn from_byte(byte: u8) -> Option<Self> {
                match byte {
                    $($number => Some(Opcode::$name),)*
                    _ => None,
                }
            }

            /// The name that the JVM specification uses.
            pub fn mnemonic(self) -> &'static str {
                [$($mnemonic),*][self as usize]
            }

            /// The kinds that are popped, deepest first, and the kind that is pushed.
            #[inline]
            pub fn effect(self) -> (&'static [u8], Option<u8>) {
                const EFFECTS: &[(&[u8], Option<u8>)] = &[$(split_effect($effect)),*];
                EFFECTS[self as usize]
            }

            #[inline]
            pub(super) fn format(self) -> Format {
                use Format::*;
                const FORMATS: &[Format] = &[$($format),*];
                FORMATS[self as usize]
            }
        }
    };
}

const fn split_effect(effect: &str) -> (&[u8], Option<u8>) {
    match effect.as_bytes() {
        [popped @ .., b'>', pushed] => (popped, Some(*pushed)),
        [popped @ .., b'>'] => (popped, None),
        _ => (&[], None),
    }
}

opcodes! {
    0x00 Nop             "nop"             None,          ">";
    0x01 AconstNull      "aconst_null"     None,          "";
    0x02 IconstM1        "iconst_m1"       Number(-1),    ">I";
    0x03 Iconst0         "iconst_0"        Number(0),     ">I";
    0x04 Iconst1         "iconst_1"        Number(1),     ">I";
    0x05 Iconst2         "iconst_2"        Number(2),     ">I";
    0x06 Iconst3         "iconst_3"        Number(3),     ">I";
    0x07 Iconst4         "iconst_4"        Number(4),     ">I";
    0x08 Iconst5         "iconst_5"        Number(5),     ">I";
    0x09 Lconst0         "lconst_0"        Number(0),     ">J";
    0x0a Lconst1         "lconst_1"        Number(1),     ">J";
    0x0b Fconst0         "fconst_0"        Number(0),     ">F";
    0x0c Fconst1         "fconst_1"        Number(1),     ">F";
    0x0d Fconst2         "fconst_2"        Number(2),     ">F";
    0x0e Dconst0         "dconst_0"        Number(0),     ">D";
    0x0f Dconst1         "dconst_1"        Number(1),     ">D";
    0x10 Bipush          "bipush"          Byte,          ">I";
    0x11 Sipush          "sipush"          Short,         ">I";
    0x12 Ldc             "ldc"             NarrowPool,    "";
    0x13 LdcW            "ldc_w"           Pool,          "";
    0x14 Ldc2W           "ldc2_w"          Pool,          "";
    0x15 Iload           "iload"           Local,         ">I";
    0x16 Lload           "lload"           Local,         ">J";
    0x17 Fload           "fload"           Local,         ">F";
    0x18 Dload           "dload"           Local,         ">D";
    0x19 Aload           "aload"           Local,         ">A";
    0x1a Iload0          "iload_0"         FixedLocal(0), ">I";
    0x1b Iload1          "iload_1"         FixedLocal(1), ">I";
    0x1c Iload2          "iload_2"         FixedLocal(2), ">I";
    0x1d Iload3          "iload_3"         FixedLocal(3), ">I";
    0x1e Lload0          "lload_0"         FixedLocal(0), ">J";
    0x1f Lload1          "lload_1"         FixedLocal(1), ">J";
    0x20 Lload2          "lload_2"         FixedLocal(2), ">J";
    0x21 Lload3          "lload_3"         FixedLocal(3), ">J";
    0x22 Fload0          "fload_0"         FixedLocal(0), ">F";
    0x23 Fload1          "fload_1"         FixedLocal(1), ">F";
    0x24 Fload2          "fload_2"         FixedLocal(2), ">F";
    0x25 Fload3          "fload_3"         FixedLocal(3), ">F";
    0x26 Dload0          "dload_0"         FixedLocal(0), ">D";
    0x27 Dload1          "dload_1"         FixedLocal(1), ">D";
    0x28 Dload2          "dload_2"         FixedLocal(2), ">D";
    0x29 Dload3          "dload_3"         FixedLocal(3), ">D";
    0x2a Aload0          "aload_0"         FixedLocal(0), ">A";
    0x2b Aload1          "aload_1"         FixedLocal(1), ">A";
    0x2c Aload2          "aload_2"         FixedLocal(2), ">A";
    0x2d Aload3          "aload_3"         FixedLocal(3), ">A";
    0x2e Iaload          "iaload"          None,          "AI>I";
    0x2f Laload          "laload"          None,          "AI>J";
    0x30 Faload          "faload"          None,          "AI>F";
    0x31 Daload          "daload"          None,          "AI>D";
    0x32 Aaload          "aaload"          None,          "AI>A";
    0x33 Baload          "baload"          None,          "AI>I";
    0x34 Caload          "caload"          None,          "AI>I";
    0x35 Saload          "saload"          None,          "AI>I";
    0x36 Istore          "istore"          Local,         "I>";
    0x37 Lstore          "lstore"          Local,         "J>";
    0x38 Fstore          "fstore"          Local,         "F>";
    0x39 Dstore          "dstore"          Local,         "D>";
    0x3a Astore          "astore"          Local,         "A>";
    0x3b Istore0         "istore_0"        FixedLocal(0), "I>";
    0x3c Istore1         "istore_1"        FixedLocal(1), "I>";
    0x3d Istore2         "istore_2"        FixedLocal(2), "I>";
    0x3e Istore3         "istore_3"        FixedLocal(3), "I>";
    0x3f Lstore0         "lstore_0"        FixedLocal(0), "J>";
    0x40 Lstore1         "lstore_1"        FixedLocal(1), "J>";
    0x41 Lstore2         "lstore_2"        FixedLocal(2), "J>";
    0x42 Lstore3         "lstore_3"        FixedLocal(3), "J>";
    0x43 Fstore0         "fstore_0"        FixedLocal(0), "F>";
    0x44 Fstore1         "fstore_1"        FixedLocal(1), "F>";
    0x45 Fstore2         "fstore_2"        FixedLocal(2), "F>";
    0x46 Fstore3         "fstore_3"        FixedLocal(3), "F>";
    0x47 Dstore0         "dstore_0"        FixedLocal(0), "D>";
    0x48 Dstore1         "dstore_1"        FixedLocal(1), "D>";
    0x49 Dstore2         "dstore_2"        FixedLocal(2), "D>";
    0x4a Dstore3         "dstore_3"        FixedLocal(3), "D>";
    0x4b Astore0         "astore_0"        FixedLocal(0), "A>";
    0x4c Astore1         "astore_1"        FixedLocal(1), "A>";
    0x4d Astore2         "astore_2"        FixedLocal(2), "A>";
    0x4e Astore3         "astore_3"        FixedLocal(3), "A>";
    0x4f Iastore         "iastore"         None,          "AII>";
    0x50 Lastore         "lastore"         None,          "AIJ>";
    0x51 Fastore         "fastore"         None,          "AIF>";
    0x52 Dastore         "dastore"         None,          "AID>";
    0x53 Aastore         "aastore"         None,          "AIA>";
    0x54 Bastore         "bastore"         None,          "AII>";
    0x55 Castore         "castore"         None,          "AII>";
    0x56 Sastore         "sastore"         None,          "AII>";
    0x57 Pop             "pop"             None,          "";
    0x58 Pop2            "pop2"            None,          "";
    0x59 Dup             "dup"             None,          "";
    0x5a DupX1           "dup_x1"          None,          "";
    0x5b DupX2           "dup_x2"          None,          "";
    0x5c Dup2            "dup2"            None,          "";
    0x5d Dup2X1          "dup2_x1"         None,          "";
    0x5e Dup2X2          "dup2_x2"         None,          "";
    0x5f Swap            "swap"            None,          "";
    0x60 Iadd            "iadd"            None,          "II>I";
    0x61 Ladd            "ladd"            None,          "JJ>J";
    0x62 Fadd            "fadd"            None,          "FF>F";
    0x63 Dadd            "dadd"            None,          "DD>D";
    0x64 Isub            "isub"            None,          "II>I";
    0x65 Lsub            "lsub"            None,          "JJ>J";
    0x66 Fsub            "fsub"            None,          "FF>F";
    0x67 Dsub            "dsub"            None,          "DD>D";
    0x68 Imul            "imul"            None,          "II>I";
    0x69 Lmul            "lmul"            None,          "JJ>J";
    0x6a Fmul            "fmul"            None,          "FF>F";
    0x6b Dmul            "dmul"            None,          "DD>D";
    0x6c Idiv            "idiv"            None,          "II>I";
    0x6d Ldiv            "ldiv"            None,          "JJ>J";
    0x6e Fdiv            "fdiv"            None,          "FF>F";
    0x6f Ddiv            "ddiv"            None,          "DD>D";
    0x70 Irem            "irem"            None,          "II>I";
    0x71 Lrem            "lrem"            None,          "JJ>J";
    0x72 Frem            "frem"            None,          "FF>F";
    0x73 Drem            "drem"            None,          "DD>D";
    0x74 Ineg            "ineg"            None,          "I>I";
    0x75 Lneg            "lneg"            None,          "J>J";
    0x76 Fneg            "fneg"            None,          "F>F";
    0x77 Dneg            "dneg"            None,          "D>D";
    0x78 Ishl            "ishl"            None,          "II>I";
    0x79 Lshl            "lshl"            None,          "JI>J";
    0x7a Ishr            "ishr"            None,          "II>I";
    0x7b Lshr            "lshr"            None,          "JI>J";
    0x7c Iushr           "iushr"           None,          "II>I";
    0x7d Lushr           "lushr"           None,          "JI>J";
    0x7e Iand            "iand"            None,          "II>I";
    0x7f Land            "land"            None,          "JJ>J";
    0x80 Ior             "ior"             None,          "II>I";
    0x81 Lor             "lor"             None,          "JJ>J";
    0x82 Ixor            "ixor"            None,          "II>I";
    0x83 Lxor            "lxor"            None,          "JJ>J";
    0x84 Iinc            "iinc"            Increment,     "";
    0x85 I2l             "i2l"             None,          "I>J";
    0x86 I2f             "i2f"             None,          "I>F";
    0x87 I2d             "i2d"             None,          "I>D";
    0x88 L2i             "l2i"             None,          "J>I";
    0x89 L2f             "l2f"             None,          "J>F";
    0x8a L2d             "l2d"             None,          "J>D";
    0x8b F2i             "f2i"             None,          "F>I";
    0x8c F2l             "f2l"             None,          "F>J";
    0x8d F2d             "f2d"             None,          "F>D";
    0x8e D2i             "d2i"             None,          "D>I";
    0x8f D2l             "d2l"             None,          "D>J";
    0x90 D2f             "d2f"             None,          "D>F";
    0x91 I2b             "i2b"             None,          "I>I";
    0x92 I2c             "i2c"             None,          "I>I";
    0x93 I2s             "i2s"             None,          "I>I";
    0x94 Lcmp            "lcmp"            None,          "JJ>I";
    0x95 Fcmpl           "fcmpl"           None,          "FF>I";
    0x96 Fcmpg           "fcmpg"           None,          "FF>I";
    0x97 Dcmpl           "dcmpl"           None,          "DD>I";
    0x98 Dcmpg           "dcmpg"           None,          "DD>I";
    0x99 Ifeq            "ifeq"            Branch,        "I>";
    0x9a Ifne            "ifne"            Branch,        "I>";
    0x9b Iflt            "iflt"            Branch,        "I>";
    0x9c Ifge            "ifge"            Branch,        "I>";
    0x9d Ifgt            "ifgt"            Branch,        "I>";
    0x9e Ifle            "ifle"            Branch,        "I>";
    0x9f IfIcmpeq        "if_icmpeq"       Branch,        "II>";
    0xa0 IfIcmpne        "if_icmpne"       Branch,        "II>";
    0xa1 IfIcmplt        "if_icmplt"       Branch,        "II>";
    0xa2 IfIcmpge        "if_icmpge"       Branch,        "II>";
    0xa3 IfIcmpgt        "if_icmpgt"       Branch,        "II>";
    0xa4 IfIcmple        "if_icmple"       Branch,        "II>";
    0xa5 IfAcmpeq        "if_acmpeq"       Branch,        "AA>";
    0xa6 IfAcmpne        "if_acmpne"       Branch,        "AA>";
    0xa7 Goto            "goto"            Branch,        ">";
    0xa8 Jsr             "jsr"             Branch,        "";
    0xa9 Ret             "ret"             Local,         "";
    0xaa Tableswitch     "tableswitch"     Table,         "I>";
    0xab Lookupswitch    "lookupswitch"    Lookup,        "I>";
    0xac Ireturn         "ireturn"         None,          "I>";
    0xad Lreturn         "lreturn"         None,          "J>";
    0xae Freturn         "freturn"         None,          "F>";
    0xaf Dreturn         "dreturn"         None,          "D>";
    0xb0 Areturn         "areturn"         None,          "A>";
    0xb1 Return          "return"          None,          ">";
    0xb2 Getstatic       "getstatic"       Pool,          "";
    0xb3 Putstatic       "putstatic"       Pool,          "";
    0xb4 Getfield        "getfield"        Pool,          "";
    0xb5 Putfield        "putfield"        Pool,          "";
    0xb6 Invokevirtual   "invokevirtual"   Pool,          "";
    0xb7 Invokespecial   "invokespecial"   Pool,          "";
    0xb8 Invokestatic    "invokestatic"    Pool,          "";
    0xb9 Invokeinterface "invokeinterface" Interface,     "";
    0xba Invokedynamic   "invokedynamic"   Dynamic,       "";
    0xbb New             "new"             Pool,          "";
    0xbc Newarray        "newarray"        ElementType,   "";
    0xbd Anewarray       "anewarray"       Pool,          "";
    0xbe Arraylength     "arraylength"     None,          "";
    0xbf Athrow          "athrow"          None,          "";
    0xc0 Checkcast       "checkcast"       Pool,          "";
    0xc1 Instanceof      "instanceof"      Pool,          "";
    0xc2 Monitorenter    "monitorenter"    None,          "A>";
    0xc3 Monitorexit     "monitorexit"     None,          "A>";
    0xc4 Wide            "wide"            Wide,          "";
    0xc5 Multianewarray  "multianewarray"  Dimensions,    "";
    0xc6 Ifnull          "ifnull"          Branch,        "A>";
    0xc7 Ifnonnull       "ifnonnull"       Branch,        "A>";
    0xc8 GotoW           "goto_w"          WideBranch,    ">";
    0xc9 JsrW            "jsr_w"           WideBranch,    "";
}
