package shop;

import java.util.Scanner;
import org.apache.dubbo.config.ApplicationConfig;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.RegistryConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;

/**
 * `provider REGISTRY PORT`, or `consumer REGISTRY`, which greets each line of its input through the provider. Both end
 * with their input.
 */
public class Greetings {
  public static void main(String[] args) {
    var application = new ApplicationConfig("greetings-" + args[0]);
    application.setQosEnable(false);
    application.setEnableFileCache(false);
    var dubbo = DubboBootstrap.getInstance().application(application).registry(new RegistryConfig(args[1]));
    var input = new Scanner(System.in);
    if (args[0].equals("provider")) provide(dubbo, Integer.parseInt(args[2]), input);
    else consume(dubbo, input);
    System.exit(0);
  }

  static void provide(DubboBootstrap dubbo, int port, Scanner input) {
    var service = new ServiceConfig<Greeter>();
    service.setInterface(Greeter.class);
    service.setRef(name -> "Hello, " + name);
    dubbo.protocol(new ProtocolConfig("dubbo", port)).service(service).start();
    System.out.println("ready");
    while (input.hasNextLine()) input.nextLine();
  }

  static void consume(DubboBootstrap dubbo, Scanner input) {
    var reference = new ReferenceConfig<Greeter>();
    reference.setInterface(Greeter.class);
    reference.setTimeout(30_000);
    dubbo.reference(reference).start();
    var greeter = reference.get();
    System.out.println("ready");
    while (input.hasNextLine()) System.out.println(greeter.greet(input.nextLine()));
  }
}
