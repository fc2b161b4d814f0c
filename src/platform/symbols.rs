//! Defines a symbol at run time, for the libraries that are loaded afterwards.
//!
//! The dynamic linker takes symbols only from shared objects. So each is given to it as an object of its own, in
//! memory, with no code and one absolute symbol:
//!
//! ```text
//! | ELF header | segments | dynamic section | hash table | symbols | names |
//! ```

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Write};
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd};

use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Sym};

/// 64 bits, little-endian, version 1.
const IDENTITY: [u8; 16] = *b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0";
const DT_NULL: usize = 0;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_STRSZ: usize = 10;
const DT_SYMENT: usize = 11;
const SHN_ABS: u16 = 0xfff1;
const GLOBAL_FUNCTION: u8 = 0x12;

/// All of the file but the names, which follow it. It has no padding.
#[repr(C)]
struct SharedObject {
    header: Elf64_Ehdr,
    segments: [Elf64_Phdr; 3],
    /// Pairs of a tag and its value.
    dynamic: [[usize; 2]; 6],
    hash: [u32; 6],
    symbols: [Elf64_Sym; 2],
}

impl SharedObject {
    fn new(address: usize, names_bytes: usize) -> SharedObject {
        let segment = |p_type, offset: usize, bytes: usize| Elf64_Phdr {
            p_type,
            p_flags: libc::PF_R | libc::PF_W,
            p_offset: offset as u64,
            p_vaddr: offset as u64,
            p_paddr: offset as u64,
            p_filesz: bytes as u64,
            p_memsz: bytes as u64,
            p_align: if p_type == libc::PT_LOAD { 4096 } else { 8 },
        };
        let dynamic = [
            [DT_HASH, offset_of!(SharedObject, hash)],
            [DT_SYMTAB, offset_of!(SharedObject, symbols)],
            [DT_SYMENT, size_of::<Elf64_Sym>()],
            [DT_STRTAB, size_of::<SharedObject>()],
            [DT_STRSZ, names_bytes],
            [DT_NULL, 0],
        ];
        let segments = [
            segment(libc::PT_LOAD, 0, size_of::<SharedObject>() + names_bytes),
            segment(libc::PT_DYNAMIC, offset_of!(SharedObject, dynamic), size_of_val(&dynamic)),
            // Without it, the linker would make every stack executable.
            segment(libc::PT_GNU_STACK, 0, 0),
        ];
        let header = Elf64_Ehdr {
            e_ident: IDENTITY,
            e_type: libc::ET_DYN,
            e_machine: libc::EM_X86_64,
            e_version: libc::EV_CURRENT,
            e_entry: 0,
            e_phoff: offset_of!(SharedObject, segments) as u64,
            e_shoff: 0,
            e_flags: 0,
            e_ehsize: size_of::<Elf64_Ehdr>() as u16,
            e_phentsize: size_of::<Elf64_Phdr>() as u16,
            e_phnum: segments.len() as u16,
            e_shentsize: 0,
            e_shnum: 0,
            e_shstrndx: 0,
        };
        let null = Elf64_Sym { st_name: 0, st_info: 0, st_other: 0, st_shndx: 0, st_value: 0, st_size: 0 };
        let symbol =
            Elf64_Sym { st_name: 1, st_info: GLOBAL_FUNCTION, st_shndx: SHN_ABS, st_value: address as u64, ..null };
        // One bucket and two symbols; the bucket leads to the second, and its chain ends there.
        SharedObject { header, segments, dynamic, hash: [1, 2, 1, 0, 0, 0], symbols: [null, symbol] }
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: it consists of integers, with nothing between them.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), size_of::<SharedObject>()) }
    }
}

/// Binds the imports of `name`, in libraries that are loaded from now on, to this machine code.
pub fn define_function(name: &str, code: &'static [u8]) -> io::Result<()> {
    let names = format!("\0{name}\0");
    let mut file = file_in_memory(c"byval-symbol")?;
    file.write_all(SharedObject::new(code.as_ptr() as usize, names.len()).bytes())?;
    file.write_all(names.as_bytes())?;
    let path = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    // SAFETY: the path is a C string, and the object has no code to run.
    if unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }.is_null() {
        return Err(io::Error::other(format!("the dynamic linker refuses a definition of {name}")));
    }
    // The linker knows the object by its path, which must never come to mean another.
    std::mem::forget(file);
    Ok(())
}

fn file_in_memory(name: &CStr) -> io::Result<File> {
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    unsafe {
        match libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}
