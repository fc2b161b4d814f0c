// Copies the JDK's public packages to a folder as classes of Java 11, since Debian's ProGuard reads no newer library.
void main(String[] arguments) throws IOException {
    Path base = Path.of(URI.create("jrt:/java.base"));
    try (Stream<Path> files = Files.walk(base.resolve("java"))) {
        for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
            byte[] bytes = Files.readAllBytes(file);
            ByteBuffer.wrap(bytes).putInt(4, 55);
            Path copy = Path.of(arguments[0], base.relativize(file).toString());
            Files.createDirectories(copy.getParent());
            Files.write(copy, bytes);
        }
    }
}
