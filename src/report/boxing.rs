//! Why an instruction makes a box, in words.

use super::names;
use crate::code::{CallSiteId, FieldSiteId, Instr, Invoke, Pc};
use crate::runtime::{Body, JavaFrame};

/// How many instructions a box is followed in search of its use.
const REACH: usize = 256;

pub fn cause(JavaFrame { body, pc }: JavaFrame) -> String {
    let method = names::method(body.method);
    if body.method.is_native() {
        return format!("made by the native method {method}");
    }
    let is_adapter = body.method.info().is_none();
    let has_called = || body.code.instrs[..pc.index()].iter().any(|instr| matches!(instr, Instr::Call { .. }));
    match body.code.instrs[pc.index()] {
        Instr::Box { .. } if is_adapter && has_called() => format!("returned from {method} to code that expects a box"),
        Instr::Box { .. } if is_adapter => format!("passed to {method}, which expects a box"),
        Instr::Box { dst, .. } | Instr::New { dst, .. } => {
            first_use(body, pc, dst.index()).unwrap_or("converted to a reference".to_owned())
        }
        Instr::ArrayLoad { .. } => "read from an array of values as a reference".to_owned(),
        Instr::ArrayStore { .. } => "stored in an array of atomic values".to_owned(),
        Instr::GetField { site, .. } | Instr::GetStatic { site, .. } => {
            format!("read from {} as a reference", field(body, site))
        }
        Instr::PutField { site, .. } | Instr::PutStatic { site, .. } => format!("stored in {}", field(body, site)),
        Instr::Call { site, .. } => format!("made during {}", callee(body, site)),
        _ => "made by the VM".to_owned(),
    }
}

/// Follows a new box through moves and jumps, to the first instruction that does something with it.
fn first_use(body: &'static Body, mut pc: Pc, slot: usize) -> Option<String> {
    let mut is_blank = matches!(body.code.instrs[pc.index()], Instr::New { .. });
    let mut holders = vec![slot];
    for _ in 0..REACH {
        pc = body.code.successors(pc).next()?;
        let operands = body.code.operands(pc);
        let instr = body.code.instrs[pc.index()];
        let is_read = operands.reads.iter().any(|run| holders.iter().any(|holder| run.contains(holder)));
        holders.retain(|holder| !operands.writes.contains(holder));
        return Some(match instr {
            _ if !is_read => continue,
            Instr::CheckCast { .. } | Instr::BranchConst { .. } => continue,
            Instr::Move { dst, .. } => {
                holders.push(dst.index());
                continue;
            }
            // The first call on a blank box is its constructor's.
            Instr::Call { args, .. } if std::mem::take(&mut is_blank) => {
                holders.retain(|&holder| holder < args.index());
                continue;
            }
            Instr::Call { site, .. } => format!("passed to {}", callee(body, site)),
            Instr::PutField { site, .. } | Instr::PutStatic { site, .. } => format!("stored in {}", field(body, site)),
            Instr::ArrayStore { .. } => "stored in an array as a reference".to_owned(),
            Instr::Return { .. } => "returned as a reference".to_owned(),
            Instr::InstanceOf { .. } => "tested by instanceof".to_owned(),
            _ => return None,
        });
    }
    None
}

fn field(body: &Body, site: FieldSiteId) -> String {
    let member = body.class().file().and_then(|file| file.pool.member(body.code.fields[site.index()].field).ok());
    member.map_or("a field".to_owned(), |field| format!("the field {}.{}", names::short(field.class), field.name))
}

/// What a call instruction names.
pub fn callee(body: &Body, site: CallSiteId) -> String {
    let site = &body.code.calls[site.index()];
    let Some(file) = body.class().file().filter(|_| body.method.info().is_some()) else {
        return names::method(body.method);
    };
    let name = match site.invoke {
        Invoke::Dynamic => file.pool.dynamic(site.method).map(|site| match site.name {
            "makeConcatWithConstants" => "a string concatenation".to_owned(),
            "typeSwitch" => "a pattern switch".to_owned(),
            name => format!("the invokedynamic {name}"),
        }),
        _ => file.pool.member(site.method).map(|method| names::member(method.class, method.name, method.descriptor)),
    };
    name.unwrap_or_else(|error| error.to_string())
}
