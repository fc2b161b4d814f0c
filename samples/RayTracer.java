// Vectors, rays, spheres and hits are all values, so tracing a picture allocates nothing but the picture.
// `byval run samples/RayTracer.java spheres.ppm` writes it to that file; with no argument you get a preview in text.
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

public class RayTracer {
    _ByValue record Vec(double x, double y, double z) {
        Vec plus(Vec other) { return new Vec(x + other.x, y + other.y, z + other.z); }
        Vec minus(Vec other) { return plus(other.times(-1)); }
        Vec times(double factor) { return new Vec(x * factor, y * factor, z * factor); }
        Vec mix(Vec other, double share) { return times(1 - share).plus(other.times(share)); }
        double dot(Vec other) { return x * other.x + y * other.y + z * other.z; }
        Vec unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    _ByValue record Ray(Vec from, Vec direction) {}

    _ByValue record Sphere(Vec centre, double radius, Vec colour, double gloss) {
        /** Not a number if the ray's line misses. */
        double distanceAlong(Ray ray) {
            Vec offset = centre.minus(ray.from());
            double middle = offset.dot(ray.direction());
            return middle - Math.sqrt(middle * middle - offset.dot(offset) + radius * radius);
        }
    }

    /** A value is never null, so a miss is a hit that is infinitely far away. */
    _ByValue record Hit(double distance, Sphere sphere) {
        boolean missed() { return Double.isInfinite(distance); }
    }

    static final Vec SUN = new Vec(-1, 1.5, -1).unit();
    static final Sphere[] SCENE = {
        new Sphere(new Vec(0, -1001, 5), 1000, new Vec(0.85, 0.85, 0.8), 0.15),
        new Sphere(new Vec(0, 0, 5), 1, new Vec(0.9, 0.15, 0.1), 0.25),
        new Sphere(new Vec(-1.8, -0.4, 4.6), 0.6, new Vec(0.1, 0.3, 0.9), 0.25),
        new Sphere(new Vec(1.8, -0.3, 4.8), 0.7, new Vec(0.9, 0.7, 0.2), 0.6),
    };

    static Hit nearest(Ray ray) {
        Hit nearest = new Hit(Double.POSITIVE_INFINITY, SCENE[0]);
        for (Sphere sphere : SCENE) {
            double distance = sphere.distanceAlong(ray);
            if (distance > 1e-6 && distance < nearest.distance()) nearest = new Hit(distance, sphere);
        }
        return nearest;
    }

    static Vec trace(Ray ray, int bounces) {
        Vec direction = ray.direction();
        Hit hit = nearest(ray);
        if (hit.missed()) return new Vec(1, 1, 1).mix(new Vec(0.3, 0.5, 1), Math.abs(direction.y()));
        Sphere sphere = hit.sphere();
        Vec point = ray.from().plus(direction.times(hit.distance()));
        Vec normal = point.minus(sphere.centre()).unit();
        double sunlight = nearest(new Ray(point, SUN)).missed() ? Math.max(0, normal.dot(SUN)) : 0;
        Vec matte = sphere.colour().times(0.2 + 0.8 * sunlight);
        if (bounces == 0) return matte;
        Ray reflected = new Ray(point, direction.minus(normal.times(2 * direction.dot(normal))));
        return matte.mix(trace(reflected, bounces - 1), sphere.gloss());
    }

    /** The colour at a point of the picture, each coordinate going from 0 to 1. */
    static Vec colourAt(double across, double down) {
        return trace(new Ray(new Vec(0, 0.3, 0), new Vec(1.28 * (across - 0.5), 0.72 * (0.38 - down), 1).unit()), 4);
    }

    static void writePicture(Path file, int width, int height) throws IOException {
        byte[] pixels = new byte[3 * width * height];
        for (int i = 0; i < width * height; i++) {
            Vec colour = colourAt((double) (i % width) / width, (double) (i / width) / height).times(255);
            pixels[3 * i] = (byte) colour.x();
            pixels[3 * i + 1] = (byte) colour.y();
            pixels[3 * i + 2] = (byte) colour.z();
        }
        try (OutputStream out = Files.newOutputStream(file)) {
            out.write(("P6\n" + width + " " + height + "\n255\n").getBytes(StandardCharsets.US_ASCII));
            out.write(pixels);
        }
    }

    static void preview(int columns, int rows) {
        for (int row = 0; row < rows; row++) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < columns; column++) {
                double brightness = colourAt((double) column / columns, (double) row / rows).dot(new Vec(3, 5, 1));
                line.append("@#%*+=-:..".charAt((int) brightness));
            }
            System.out.println(line);
        }
    }

    public static void main(String[] args) throws IOException {
        if (args.length > 0) {
            writePicture(Path.of(args[0]), 1280, 720);
        } else {
            preview(64, 16);
        }
    }
}
//> ::::::::::::::::::::::::::::::::::::::::::::::::::::::::::::::::
//> .....................:::::::::::::::::::::::....................
//> ................................................................
//> ...............................++*..............................
//> ..........................++***********.........................
//> ........................+++***********%%%.......................
//> .......................++++************%%%......-=====-.........
//> .........***%%%%%.....+++++++***********%#%..--==========-......
//> -------****%%%%%##%---*%%********%%%%%%%%##-****----======------
//> ------******%%%%##@#---%#%**%%%%%%%%%%%%#@--%**=::::::----++----
//> ------*%%%%%%%%##@@-----##%%%%%%%%%##%###---#%%======++++++-----
//> ------%%%%%%#####@#-------#%###########%%%%%%%%*++++++++++------
//> --------######@@%%%%%%%%%---%###@###%%%%%%%%%%-%%######%%%%%%%--
//> ---------=========--------=============------===========--------
//> -------============-----=================---==============------
//> ------==============---===================--===============-----
