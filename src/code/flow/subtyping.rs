//! When one type may stand for another, and what two types have in common.

use super::frame::Type;
use crate::classfile::{FieldType, MemberRef, NameStore, OBJECT};
use crate::code::Failure;
use crate::code::error::Result;

/// What verification asks of the runtime, on behalf of the class that is verified. No name is that of an array type.
pub trait Hierarchy<'a> {
    /// Loads a class and says whether it is an interface.
    fn is_interface(&mut self, name: &'a str) -> std::result::Result<bool, Failure>;

    /// Loads two classes and says whether the first is the second or extends it.
    fn is_subclass(&mut self, name: &'a str, ancestor: &'a str) -> std::result::Result<bool, Failure>;

    /// Loads two classes and names the closest class that both are or extend.
    fn common_superclass(&mut self, a: &'a str, b: &'a str) -> std::result::Result<&'a str, Failure>;

    /// Whether the reference names a superclass of the verified class, and there finds a protected member that is
    /// declared in another run-time package.
    fn is_inherited_protected(&mut self, member: &MemberRef<'a>) -> bool;
}

/// How closely references are looked at.
pub enum Subtyping<'a, 'h> {
    /// By the rules of the JVM specification.
    Checked(&'h mut dyn Hierarchy<'a>),
    /// In code that is known to be type safe, any reference will do. A name is kept only while all paths agree on it,
    /// which is enough to tell an array of values.
    Names,
    /// As `Names`, where there are no values and so only the names of arrays of booleans matter.
    Kinds,
}

impl<'a> Subtyping<'a, '_> {
    pub fn is_checked(&self) -> bool {
        matches!(self, Subtyping::Checked(_))
    }

    /// Whether the names of arrays that hold this class, or that it holds, are worked out.
    pub fn follows(&self, name: &str) -> bool {
        !matches!(self, Subtyping::Kinds) || holds_booleans(name)
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type<'a>, to: Type<'a>) -> Result<bool> {
        Ok(match (from, to, self) {
            (Type::Reference(from), Type::Reference(to), Subtyping::Checked(classes)) => widens(*classes, from, to)?,
            (Type::Null | Type::Reference(_) | Type::Flat(_), Type::Reference(_), _) | (_, Type::Top, _) => true,
            _ => from == to,
        })
    }

    /// The type of a variable that holds `old` on one path and `new` on another, unless that is still `old`.
    #[inline]
    pub fn join(&mut self, old: Type<'a>, new: Type<'a>, names: &'a dyn NameStore) -> Result<Option<Type<'a>>> {
        let joined = match (old, new, self) {
            (Type::Null, Type::Reference(name), Subtyping::Kinds) if holds_booleans(name) => new,
            (Type::Null | Type::Reference(_), Type::Null | Type::Reference(_), Subtyping::Kinds)
            | (Type::Reference(_), Type::Null, _) => return Ok(None),
            _ if old == new => return Ok(None),
            (Type::Null, Type::Reference(_), _) => new,
            (Type::Reference(a), Type::Reference(b), Subtyping::Checked(classes)) => {
                Type::Reference(common(*classes, a, b, names)?)
            }
            (Type::Reference(_), Type::Reference(_), _) => Type::Reference(OBJECT),
            _ => Type::Top,
        };
        Ok((joined != old).then_some(joined))
    }
}

/// Whether this is an array of booleans, of any dimension. `bastore` must tell those from arrays of bytes.
fn holds_booleans(name: &str) -> bool {
    name.ends_with("[Z")
}

fn is_array(name: &str) -> bool {
    name.starts_with('[')
}

/// The name of the elements of an array of references.
pub fn element_name(array: &str) -> Option<&str> {
    FieldType::of_class(array).component()?.class_name()
}

/// The name of the array type with elements of this class or array type.
pub fn array_of<'a>(element: &str, names: &'a dyn NameStore) -> &'a str {
    names.intern(format!("[{}", FieldType::of_class(element)))
}

/// Any object passes for any interface: that is checked when a method is called on it.
fn widens<'a>(classes: &mut dyn Hierarchy<'a>, from: &'a str, to: &'a str) -> Result<bool> {
    if from == to || to == OBJECT {
        return Ok(true);
    }
    Ok(match (is_array(from), is_array(to)) {
        (true, true) => match (element_name(from), element_name(to)) {
            (Some(from), Some(to)) => widens(classes, from, to)?,
            _ => false,
        },
        (true, false) => matches!(to, "java/lang/Cloneable" | "java/io/Serializable"),
        (false, true) => false,
        (false, false) => classes.is_interface(to)? || classes.is_subclass(from, to)?,
    })
}

fn common<'a>(classes: &mut dyn Hierarchy<'a>, a: &'a str, b: &'a str, names: &'a dyn NameStore) -> Result<&'a str> {
    Ok(match (element_name(a), element_name(b)) {
        _ if a == b => a,
        (Some(a), Some(b)) => array_of(common(classes, a, b, names)?, names),
        _ if is_array(a) != is_array(b) => {
            let (array, class) = if is_array(a) { (a, b) } else { (b, a) };
            if widens(classes, array, class)? { class } else { OBJECT }
        }
        _ if is_array(a) || a == OBJECT || b == OBJECT => OBJECT,
        _ => classes.common_superclass(a, b)?,
    })
}
