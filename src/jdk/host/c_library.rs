//! Shared libraries.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A shared library that stays loaded until it is closed. The JDK keeps the same handle in a `long`.
#[repr(transparent)]
pub struct CLibrary(pub usize);

/// When the functions that a library imports are looked up, unless it asks for `Now` itself.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Binding {
    Now = libc::RTLD_NOW,
    /// Each at its first call.
    Lazy = libc::RTLD_LAZY,
}

impl CLibrary {
    /// Loads a library, or fails with what the dynamic linker says.
    pub fn open(path: &Path, binding: Binding) -> io::Result<CLibrary> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the path is a C string, and a failure leaves one for `dlerror`. The user vouches for the library.
        unsafe {
            match libc::dlopen(path.as_ptr(), binding as i32) as usize {
                0 => Err(io::Error::other(CStr::from_ptr(libc::dlerror()).to_string_lossy())),
                handle => Ok(CLibrary(handle)),
            }
        }
    }

    /// # Safety
    /// Nothing may use the library through this handle again.
    pub unsafe fn close(self) {
        // SAFETY: the handle came from `dlopen`, and the caller's promise.
        unsafe { libc::dlclose(self.0 as *mut c_void) };
    }

    /// The address of a symbol, or 0.
    pub fn symbol(&self, name: &CStr) -> usize {
        // SAFETY: the handle came from `dlopen`.
        unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr().cast::<c_char>()) as usize }
    }
}
