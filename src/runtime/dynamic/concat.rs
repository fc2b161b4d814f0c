//! String concatenation. The code measures every piece, allocates the result's bytes once, and fills them from the end.

use super::Bootstrap;
use super::generator::{Generated, Generator, Operand, STRING, utf16};
use crate::classfile::FieldType::{self, Boolean, Byte, Char, Double, Float, Int, Long, Short};
use crate::classfile::Opcode::{self, Invokestatic, Invokevirtual};
use crate::classfile::{CodeWriter, Constant, FlatMarks};

const HELPER: &str = "java/lang/StringConcatHelper";
const STRING_CLASS: &str = "java/lang/String";
const BYTES: FieldType<'static> = FieldType::Array("[B");

/// In a recipe, these stand for the next argument and the next constant.
const ARGUMENT: u16 = 1;
const CONSTANT: u16 = 2;

/// Text up to this length is stored byte by byte, which is quicker than a copy.
const SHORT_TEXT: usize = 8;

pub enum Piece<'a> {
    Text(Vec<u16>),
    Operand(Operand<'a>),
}

/// For `makeConcatWithConstants`, or without a recipe for `makeConcat`.
pub fn generate(site: &Bootstrap, marks: FlatMarks, has_recipe: bool) -> Generated {
    let types = site.types()?;
    let operands = Operand::parameters(&types, marks, 0);
    let pieces = if has_recipe {
        follow_recipe(site, operands)
    } else {
        Some(operands.into_iter().map(Piece::Operand).collect())
    };
    let Some(pieces) = pieces.filter(|_| types.result == Some(STRING)) else { return Ok(None) };
    Generator::new(site, "StringConcat", &[]).finish(marks, |code| write(code, pieces, types.parameter_words() as u16))
}

fn follow_recipe<'a>(site: &Bootstrap, operands: Vec<Operand<'a>>) -> Option<Vec<Piece<'a>>> {
    let pool = &site.caller.constants_file().pool;
    let mut texts = site.arguments.iter().map(|&index| match pool.get(index) {
        Ok(Constant::String(text)) => pool.utf16(text).ok(),
        _ => None,
    });
    let (recipe, mut operands, mut pieces) = (texts.next()??, operands.into_iter(), Vec::new());
    for unit in recipe {
        match (unit, pieces.last_mut()) {
            (ARGUMENT, _) => pieces.push(Piece::Operand(operands.next()?)),
            (CONSTANT, _) => pieces.push(Piece::Text(texts.next()??)),
            (_, Some(Piece::Text(text))) => text.push(unit),
            _ => pieces.push(Piece::Text(vec![unit])),
        }
    }
    (operands.next().is_none() && texts.next().is_none()).then_some(pieces)
}

/// Writes code that returns the pieces as a new string. It uses the local variables from `free` on.
pub fn write(code: &mut CodeWriter, mut pieces: Vec<Piece>, free: u16) {
    let [index, coder, bytes] = [(Int, 0), (Int, 1), (BYTES, 2)].map(|(of, n)| Operand::local(of, free + n));
    let mut next = free + 3;
    // Every `toString` runs first, from left to right, so that what is measured is what is written.
    for piece in &mut pieces {
        if let Piece::Operand(operand) = piece {
            *operand = Operand::local(push_measurable(code, *operand), next);
            operand.store(code);
            next += operand.of.words() as u16;
        }
    }
    let result = Buffer { index, coder, bytes };
    let (wide, done) = (code.label(), code.label());
    result.measure(code, &pieces);
    coder.push(code).jump(Opcode::Ifne, wide);
    bytes.store(index.push(code).new_byte_array());
    for piece in pieces.iter().rev() {
        result.prepend_latin1(code, piece);
    }
    code.jump(Opcode::Goto, done).place(wide);
    bytes.store(index.push(code).int(1).op(Opcode::Ishl).invoke(Invokestatic, HELPER, "newArray", "(I)[B"));
    for piece in pieces.iter().rev() {
        result.prepend_utf16(code, piece);
    }
    code.place(done).class_op(Opcode::New, STRING_CLASS).op(Opcode::Dup);
    coder.push(bytes.push(code)).invoke(Opcode::Invokespecial, STRING_CLASS, "<init>", "([BB)V").leave(Some(STRING));
}

/// Pushes an operand as a `char`, an `int`, a `long` or a string that is not null, and says which.
fn push_measurable(code: &mut CodeWriter, operand: Operand) -> FieldType<'static> {
    operand.push(code);
    match operand.of {
        Char => return Char,
        Byte | Short | Int => return Int,
        Long => return Long,
        Boolean | Float | Double => {
            code.invoke(Invokestatic, STRING_CLASS, "valueOf", &format!("({}){STRING}", operand.of));
        }
        // Each site calls `toString` itself, and so has a receiver profile of its own.
        FieldType::Object(_) | FieldType::Array(_) => {
            let (null, done) = (code.label(), code.label());
            if operand.of != STRING {
                if !operand.is_flat {
                    code.op(Opcode::Dup).jump(Opcode::Ifnull, null);
                }
                operand.invoke(code, "toString", "()Ljava/lang/String;");
            }
            code.op(Opcode::Dup).jump(Opcode::Ifnonnull, done);
            code.place(null).op(Opcode::Pop).string(&utf16("null")).place(done);
        }
    }
    STRING
}

fn is_latin1(text: &[u16]) -> bool {
    text.iter().all(|&unit| unit <= 0xff)
}

impl Piece<'_> {
    fn push(&self, code: &mut CodeWriter) -> FieldType<'_> {
        match self {
            Piece::Text(text) => (code.string(text), STRING).1,
            Piece::Operand(operand) => (operand.push(code), operand.of).1,
        }
    }
}

/// The local variables of the string being built. `index` starts as its length, and is where its filled part begins.
struct Buffer {
    index: Operand<'static>,
    coder: Operand<'static>,
    bytes: Operand<'static>,
}

impl Buffer {
    fn measure(&self, code: &mut CodeWriter, pieces: &[Piece]) {
        let texts = || pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        code.int(texts().map(Vec::len).sum::<usize>() as i32).int(i32::from(!texts().all(|text| is_latin1(text))));
        self.coder.store(code);
        for piece in pieces {
            let Piece::Operand(operand) = *piece else { continue };
            operand.push(code).invoke(Invokestatic, HELPER, "stringSize", &format!("(I{})I", operand.of));
            match operand.of {
                Char => operand.push(code).invoke(Invokestatic, HELPER, "stringCoder", "(C)B"),
                STRING => operand.push(code).invoke(Invokevirtual, STRING_CLASS, "coder", "()B"),
                _ => continue,
            };
            self.coder.store(self.coder.push(code).op(Opcode::Ior));
        }
        self.index.store(code);
    }

    fn prepend_latin1(&self, code: &mut CodeWriter, piece: &Piece) {
        let Buffer { index, bytes, .. } = *self;
        let prepend_byte = |code: &mut CodeWriter, push: &dyn Fn(&mut CodeWriter)| {
            index.store(index.push(bytes.push(code)).int(1).op(Opcode::Isub).op(Opcode::Dup));
            push(code);
            code.op(Opcode::Bastore);
        };
        match *piece {
            Piece::Text(ref text) if text.len() <= SHORT_TEXT => {
                for &unit in text.iter().rev() {
                    prepend_byte(code, &|code| _ = code.int(unit.into()));
                }
            }
            Piece::Operand(operand @ Operand { of: Char, .. }) => prepend_byte(code, &|code| _ = operand.push(code)),
            Piece::Operand(operand @ Operand { of: of @ (Int | Long), .. }) => {
                bytes.push(index.push(operand.push(code)));
                let descriptor = format!("({of}I[B)I");
                code.invoke(Invokestatic, "jdk/internal/util/DecimalDigits", "uncheckedGetCharsLatin1", &descriptor);
                index.store(code);
            }
            _ => {
                piece.push(code);
                piece.push(index.push(bytes.push(code)));
                index.store(code.invoke(Invokevirtual, STRING_CLASS, "length", "()I").op(Opcode::Isub).op(Opcode::Dup));
                code.int(0).invoke(Invokevirtual, STRING_CLASS, "getBytes", "([BIB)V");
            }
        }
    }

    fn prepend_utf16(&self, code: &mut CodeWriter, piece: &Piece) {
        let of = piece.push(self.bytes.push(self.coder.push(self.index.push(code))));
        self.index.store(code.string(&[]).invoke(Invokestatic, HELPER, "prepend", &format!("(IB[B{of}{STRING})I")));
    }
}
