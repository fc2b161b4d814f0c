//! Finds the JDK's classes in `lib/modules`. The file is mapped, and class files are parsed where they lie, so the
//! methods that a program never calls are never copied. (`libjimage` can only copy.)
//!
//! ```text
//! | header | redirects: i32 × n | offsets: u32 × n | locations | strings | resources |
//! ```
//!
//! A path's hash picks a redirect. That is either the path's index or the seed of a second hash, which then is.

use std::io;
use std::path::Path;

use crate::platform::memory;

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 0x1_0000;
const HEADER_SIZE: usize = 28;
const HASH_PRIME: u32 = 0x0100_0193;

pub struct Image {
    pub bytes: &'static [u8],
    redirects: &'static [[u8; 4]],
    offsets: &'static [[u8; 4]],
    locations: &'static [u8],
    strings: &'static [u8],
    resources: &'static [u8],
}

/// Where a resource is. The first three are offsets of strings.
#[derive(Default)]
struct Location {
    module: usize,
    folder: usize,
    stem: usize,
    offset: usize,
    compressed_size: usize,
    size: usize,
}

impl Image {
    pub fn open(jdk_home: &Path) -> io::Result<Image> {
        let bytes = memory::map_file(&jdk_home.join("lib/modules"))?;
        let image = Image::parse(bytes).ok_or_else(|| io::Error::other("lib/modules is damaged"))?;
        match image.locate("java.base", "java/lang/Object") {
            Some(Location { compressed_size: 0, .. }) => Ok(image),
            _ => Err(io::Error::other("lib/modules is compressed, which byval does not support; use another JDK")),
        }
    }

    fn parse(bytes: &'static [u8]) -> Option<Image> {
        let (header, mut rest) = bytes.split_at_checked(HEADER_SIZE)?;
        let word = |index: usize| u32::from_ne_bytes(header.as_chunks().0[index]);
        let mut section = |size: u32, unit: usize| rest.split_off(..size as usize * unit);
        let (redirects, offsets) = (section(word(4), 4)?.as_chunks().0, section(word(4), 4)?.as_chunks().0);
        let (locations, strings) = (section(word(5), 1)?, section(word(6), 1)?);
        let is_valid = word(0) == MAGIC && word(1) == VERSION && !offsets.is_empty();
        is_valid.then_some(Image { bytes, redirects, offsets, locations, strings, resources: rest })
    }

    /// The class file of a class, given by its internal name.
    pub fn class(&self, module: &str, name: &str) -> Option<&'static [u8]> {
        let location = self.locate(module, name)?;
        self.resources.get(location.offset..)?.get(..location.size)
    }

    fn locate(&self, module: &str, name: &str) -> Option<Location> {
        let hash = |seed: u32| {
            let path = ["/", module, "/", name, ".class"].into_iter().flat_map(str::bytes);
            let hash = path.fold(seed, |hash, byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            (hash & 0x7FFF_FFFF) as usize % self.offsets.len()
        };
        let index = match i32::from_ne_bytes(self.redirects[hash(HASH_PRIME)]) {
            0 => return None,
            seed @ 1.. => hash(seed as u32),
            index => !index as usize,
        };
        let location = self.location(u32::from_ne_bytes(*self.offsets.get(index)?) as usize)?;
        let (folder, stem) = name.rsplit_once('/').unwrap_or(("", name));
        let parts = [(location.module, module), (location.folder, folder), (location.stem, stem)];
        parts.iter().all(|&(offset, text)| self.is_string(offset, text)).then_some(location)
    }

    /// Reads attributes: a byte with the kind and the length, then a big-endian number.
    fn location(&self, offset: usize) -> Option<Location> {
        let mut bytes = self.locations.get(offset..)?;
        let mut location = Location::default();
        while let &head @ 8.. = bytes.split_off_first()? {
            let digits = bytes.split_off(..=usize::from(head & 7))?;
            let number = digits.iter().fold(0, |number, &digit| number << 8 | usize::from(digit));
            match head >> 3 {
                1 => location.module = number,
                2 => location.folder = number,
                3 => location.stem = number,
                5 => location.offset = number,
                6 => location.compressed_size = number,
                7 => location.size = number,
                _ => {}
            }
        }
        Some(location)
    }

    fn is_string(&self, offset: usize, text: &str) -> bool {
        let rest = self.strings.get(offset..).and_then(|string| string.strip_prefix(text.as_bytes()));
        rest.is_some_and(|rest| rest.first() == Some(&0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_found_in_its_module_only() {
        let image = Image::open(&crate::jdk::locate().unwrap()).unwrap();
        for (module, name) in [("java.base", "java/util/Map$Entry"), ("java.sql", "java/sql/Date")] {
            let bytes = image.class(module, name).unwrap();
            assert!(bytes.starts_with(&[0xCA, 0xFE, 0xBA, 0xBE]));
            assert!(bytes.windows(name.len()).any(|window| window == name.as_bytes()));
            assert!(image.class("java.xml", name).is_none());
        }
        assert!((0..1000).all(|number| image.class("java.base", &format!("java/lang/Absent{number}")).is_none()));
    }

    #[test]
    fn a_short_or_foreign_file_is_refused() {
        assert!(Image::parse(&[0; 10]).is_none());
        assert!(Image::parse(&[0xFF; 100]).is_none());
    }
}
