//! The instructions that do not change the flow of control, unless they throw.

use super::registers::Registers;
use crate::code::{FieldSiteId, Instr, OnNull, Pc, Reg};
use crate::heap::Ref;
use crate::layout::{ArrayLayout, Form, Scalar};
use crate::runtime::{
    Body, Fault, FieldLink, HasClass, Observed, Profile, Result, Slot, Thread, box_value, check_index, fill_box,
    load_leaves, load_scalar, monitor, store_leaves, store_scalar, unbox_value,
};

#[inline(always)]
pub(super) fn step(thread: &'static Thread, body: &'static Body, pc: Pc, instr: Instr, regs: Registers) -> Result<()> {
    let profile = || &body.profiles[pc.index()];
    let class_at = |index| body.class().class_at(thread, index);
    match instr {
        Instr::Const { dst, bits, .. } => regs.set(dst, bits),
        Instr::LoadConstant { dst, constant, .. } => regs.set(dst, body.class().constant_at(thread, constant)?),
        Instr::Move { dst, src } => regs.set(dst, regs.get::<u64>(src)),
        Instr::MoveRun { dst, src, count } => regs.copy(dst, src, count),

        Instr::Unary { .. } | Instr::Binary { .. } => {
            arithmetic(&instr, regs).ok_or_else(|| thread.throw(Fault::Arithmetic, "/ by zero"))?;
        }
        Instr::Increment { dst, src, by } => regs.set(dst, regs.get::<i32>(src).wrapping_add(by)),
        Instr::Throw { src } => return Err(thread.throw_object(regs.get(src))),
        Instr::Fail { failure } => return Err(body.fail(thread, failure)),

        Instr::GetField { dst, object, site } => {
            let link = body.field_link(thread, site, false, false)?;
            get_field(thread, body, site, link, regs.object(thread, object)?.address(), regs, dst)?;
        }
        Instr::PutField { object, src, site } => {
            let link = body.field_link(thread, site, false, true)?;
            put_field(thread, body, site, link, regs.object(thread, object)?.address(), regs, src)?;
        }
        Instr::GetStatic { dst, site } => {
            let link = body.field_link(thread, site, true, false)?;
            link.field.class().initialize(thread)?;
            get_field(thread, body, site, link, link.statics, regs, dst)?;
        }
        Instr::PutStatic { src, site } => {
            let link = body.field_link(thread, site, true, true)?;
            link.field.class().initialize(thread)?;
            put_field(thread, body, site, link, link.statics, regs, src)?;
        }

        Instr::ArrayLength { dst, array } => regs.set(dst, regs.object(thread, array)?.length() as i32),
        Instr::ArrayLoad { scalar, dst, array, index } => {
            let array = thread.non_null(regs.handle(array))?;
            if scalar == Scalar::Ref && is_value_array(*array, profile()) {
                regs.set(dst, thread.get_element(array, regs.get(index))?.slot());
            } else {
                let address = element(thread, *array, regs.get(index), Form::Scalar(scalar))?;
                // SAFETY: verification gave the array this type of element, and the index is checked.
                regs.set(dst, unsafe { load_scalar(address, scalar) });
            }
        }
        Instr::ArrayStore { scalar: Scalar::Ref, array, index, src } => {
            let array = thread.non_null(regs.handle(array))?;
            is_value_array(*array, profile());
            thread.set_element(array, regs.get(index), regs.handle(src).into())?;
        }
        Instr::ArrayStore { scalar, array, index, src } => {
            let address = element(thread, regs.object(thread, array)?, regs.get(index), Form::Scalar(scalar))?;
            // SAFETY: as for the load.
            unsafe { store_scalar(address, scalar, regs.get(src)) };
        }
        Instr::LoadValue { dst, array, index, value } => {
            let address = element(thread, regs.object(thread, array)?, regs.get(index), Form::Flat(value))?;
            // SAFETY: translation knows that this is an array of this value, and the index is checked.
            unsafe { load_leaves(address, &value.leaves, regs.run(dst, value.width())) };
        }
        Instr::StoreValue { array, index, src, value } => {
            let address = element(thread, regs.object(thread, array)?, regs.get(index), Form::Flat(value))?;
            // SAFETY: as for the load.
            unsafe { store_leaves(address, &value.leaves, regs.run(src, value.width())) };
        }

        Instr::New { dst, class } => regs.set(dst, thread.instantiate(class_at(class)?)?),
        Instr::Initialize { class } => class_at(class)?.initialize(thread)?,
        Instr::NewPrimitiveArray { dst, length, scalar } => {
            regs.set(dst, thread.new_primitive_array(scalar, regs.get(length))?);
        }
        Instr::NewArray { dst, length, element } => {
            regs.set(dst, thread.new_array_of(class_at(element)?, regs.get(length))?)
        }
        Instr::NewMultiArray { dst, lengths, dimensions, class } => {
            let lengths: Vec<i32> = regs.run(lengths, dimensions.into()).iter().map(|slot| slot.get() as i32).collect();
            regs.set(dst, thread.new_multi_array(class_at(class)?, &lengths)?);
        }
        Instr::CheckCast { src, class } => {
            if let Some(object) = observed(regs.get(src), profile()) {
                let wanted = class_at(class)?;
                if !object.class().is_subtype_of(wanted) {
                    return Err(thread.throw_cast(object.class(), wanted));
                }
            }
        }
        Instr::InstanceOf { dst, src, class } => match observed(regs.get(src), profile()) {
            Some(object) => regs.set(dst, object.class().is_subtype_of(class_at(class)?)),
            None => regs.set(dst, false),
        },
        Instr::MonitorEnter { src } => monitor::enter(thread, thread.non_null(regs.handle(src))?),
        Instr::MonitorExit { src } => monitor::exit(thread, regs.object(thread, src)?)?,
        Instr::Notice { src, event } => {
            if let Some(object) = regs.handle(src) {
                thread.notice(event, object)?;
            }
        }

        Instr::DefaultValue { dst, value } => {
            for slot in regs.run(dst, value.width()) {
                slot.set(0);
            }
        }
        Instr::Box { dst, src, value } => {
            // SAFETY: the operands are the leaves of this value.
            regs.set(dst, unsafe { box_value(thread, value, regs.run(src, value.width())) }?);
        }
        Instr::Unbox { dst, src, on_null, value } => {
            let object = observed(regs.get(src), profile());
            match object {
                None if on_null == OnNull::Throw => return Err(thread.refuse_to_unbox_null(value, body, pc)),
                Some(object) if object.class().can_be_incomplete() && !body.unboxes_receiver(pc) => {
                    thread.check_complete(object)?;
                }
                _ => {}
            }
            unbox_value(thread, object, value, on_null, regs.run(dst, value.width()))?;
        }
        Instr::FillBox { object, src, value } => {
            // SAFETY: as for `Box`.
            unsafe { fill_box(thread, regs.get(object), value, regs.run(src, value.width())) }?;
        }

        Instr::Jump { .. }
        | Instr::Branch { .. }
        | Instr::BranchConst { .. }
        | Instr::Switch { .. }
        | Instr::LoopHeader { .. }
        | Instr::Return { .. }
        | Instr::Call { .. } => unreachable!("control flow is not a step"),
    }
    Ok(())
}

#[inline(always)]
pub(super) fn observed(object: Option<Ref>, profile: &Profile) -> Option<Ref> {
    match object {
        Some(object) => profile.observe_class(object.class()),
        None => profile.observe(Observed::NULL),
    }
    object
}

#[inline(always)]
fn is_value_array(array: Ref, profile: &Profile) -> bool {
    profile.observe_class(array.class());
    if array.class().holds_values() {
        profile.observe(Observed::VALUE_ARRAY);
    }
    array.class().holds_values()
}

#[inline(always)]
fn element(thread: &'static Thread, array: Ref, index: i32, form: Form) -> Result<usize> {
    Ok(array.address() + ArrayLayout::of(form).offset(check_index(thread, array, index)?))
}

#[inline(always)]
fn get_field(
    thread: &'static Thread,
    body: &Body,
    site: FieldSiteId,
    link: &FieldLink,
    base: usize,
    regs: Registers,
    dst: Reg,
) -> Result<()> {
    // SAFETY: verification and linking have shown that the object at `base` has this field; its slot pins it.
    unsafe {
        if let Some(leaf) = link.plain {
            regs.set(dst, load_scalar(base + leaf.offset as usize, leaf.scalar).slot());
            return Ok(());
        }
        let form = body.code.fields[site.index()].form;
        link.field.variable().load(thread, base, form, regs.run(dst, form.width()))
    }
}

#[inline(always)]
fn put_field(
    thread: &'static Thread,
    body: &Body,
    site: FieldSiteId,
    link: &FieldLink,
    base: usize,
    regs: Registers,
    src: Reg,
) -> Result<()> {
    // SAFETY: as in `get_field`.
    unsafe {
        if let Some(leaf) = link.plain {
            store_scalar(base + leaf.offset as usize, leaf.scalar, regs.get(src));
            return Ok(());
        }
        let form = body.code.fields[site.index()].form;
        link.field.variable().store(thread, base, form, regs.run(src, form.width()))
    }
}

/// `None` for a division by zero.
#[inline(never)]
pub(super) fn arithmetic(instr: &Instr, regs: Registers) -> Option<()> {
    match *instr {
        Instr::Unary { op, kind, dst, src } => regs.set(dst, op.apply(kind, regs.get(src))),
        Instr::Binary { op, kind, dst, a, b } => regs.set(dst, op.apply(kind, regs.get(a), regs.get(b))?),
        _ => unreachable!("{instr:?} is not arithmetic"),
    }
    Some(())
}
