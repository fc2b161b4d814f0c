// Arithmetic on a class of your own. Every plus and times makes a new Complex, and each is just two registers.
public class Mandelbrot {
    _ByValue record Complex(double re, double im) {
        Complex plus(Complex other) {
            return new Complex(re + other.re, im + other.im);
        }

        Complex times(Complex other) {
            return new Complex(re * other.re - im * other.im, re * other.im + im * other.re);
        }

        double normSquared() {
            return re * re + im * im;
        }
    }

    static final int LIMIT = 10_000;
    static final String SHADES = ".,:-=+*%";

    static int stepsToEscape(Complex c) {
        Complex z = c;
        int steps = 0;
        while (steps < LIMIT && z.normSquared() <= 4) {
            z = z.times(z).plus(c);
            steps++;
        }
        return steps;
    }

    public static void main(String[] args) {
        for (int row = -8; row <= 8; row++) {
            StringBuilder line = new StringBuilder();
            for (int column = -42; column <= 16; column++) {
                int steps = stepsToEscape(new Complex(column / 20.0, row / 7.5));
                line.append(steps == LIMIT ? '#' : SHADES.charAt(Math.min(steps / 2, SHADES.length() - 1)));
            }
            System.out.println(line);
        }
    }
}
//> ...............,,,,,,,,,,,,,,,,,,,,,::-=:::,,,,,,,.........
//> ...........,,,,,,,,,,,,,,,,,,,,,,,:::--=%=-::,,,,,,,,,.....
//> ........,,,,,,,,,,,,,,,,,,,,,,,::::--*####%-:::::,,,,,,,,..
//> ......,,,,,,,,,,,,,,,,,,,,:::-%%+=+%%%%##%%%+%---+:,,,,,,,,
//> .....,,,,,,,,,,,,,,:::::::::--+%#################%-::,,,,,,
//> ....,,,,,,,,,,::-+----------+%###################%=%:,,,,,,
//> ...,,,,,,,,:::::-=*#%%#%%+++%#####################*-:,,,,,,
//> ...,,,,,,::::-*=+%#########%######################%::,,,,,,
//> ..##############################################+--::,,,,,,
//> ...,,,,,,::::-*=+%#########%######################%::,,,,,,
//> ...,,,,,,,,:::::-=*#%%#%%+++%#####################*-:,,,,,,
//> ....,,,,,,,,,,::-+----------+%###################%=%:,,,,,,
//> .....,,,,,,,,,,,,,,:::::::::--+%#################%-::,,,,,,
//> ......,,,,,,,,,,,,,,,,,,,,:::-%%+=+%%%%##%%%+%---+:,,,,,,,,
//> ........,,,,,,,,,,,,,,,,,,,,,,,::::--*####%-:::::,,,,,,,,..
//> ...........,,,,,,,,,,,,,,,,,,,,,,,:::--=%=-::,,,,,,,,,.....
//> ...............,,,,,,,,,,,,,,,,,,,,,::-=:::,,,,,,,.........
