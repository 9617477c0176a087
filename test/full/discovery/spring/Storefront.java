package shop;

import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.zookeeper.discovery.ZookeeperInstance;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;

/** A Spring Cloud service that knows nothing of Zabra. */
@SpringBootApplication
public class Storefront {
  @Bean
  @LoadBalanced
  RestTemplate balanced() {
    return new RestTemplate();
  }

  @RestController
  record Routes(RestTemplate balanced, DiscoveryClient discovery, ServiceDiscovery<ZookeeperInstance> curator) {
    @GetMapping("/")
    String name() {
      return "storefront";
    }

    @GetMapping("/call/{service}")
    String call(@PathVariable String service) {
      return balanced.getForObject("http://" + service + "/", String.class);
    }

    @GetMapping("/instances/{service}")
    List<?> instances(@PathVariable String service) {
      return discovery.getInstances(service).stream().map(Routes::describe).toList();
    }

    /** The ids that Curator's own balancer chooses from. */
    @GetMapping("/curator/{service}")
    List<String> provided(@PathVariable String service) throws Exception {
      try (var provider = curator.serviceProviderBuilder().serviceName(service).build()) {
        provider.start();
        return provider.getAllInstances().stream().map(instance -> instance.getId()).sorted().toList();
      }
    }

    private static Map<String, ?> describe(ServiceInstance instance) {
      return Map.of("id", instance.getInstanceId(), "uri", instance.getUri(), "metadata", instance.getMetadata());
    }
  }

  public static void main(String[] args) throws Exception {
    SpringApplication.run(Storefront.class, args);
    // It ends with the test that started it.
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }
}
