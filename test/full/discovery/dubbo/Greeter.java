package shop;

public interface Greeter {
  String greet(String name);
}
