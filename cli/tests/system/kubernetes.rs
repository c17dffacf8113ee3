//! The Kubernetes manifests under the manual's own overlay, as far as they can be checked without a cluster.

use std::fs;
use std::process::Command;

use mekiki_workflows::{CPU_QUEUE, GPU_QUEUE, RENDER_QUEUE};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls;
use crate::checkout::{self, items, output_of, texts};

struct Manifests(Vec<Value>);

impl Manifests {
    fn build() -> Self {
        let manual = checkout::read("docs/deployment.md");
        let (overlay, _) = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap();
        let beside = tempfile::tempdir().unwrap();
        let folder = beside.path().join("production");
        std::os::unix::fs::symlink(checkout::path(""), beside.path().join("mekiki")).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("kustomization.yaml"), overlay).unwrap();
        let built = output_of(Command::new("kustomize").arg("build").arg(folder));
        Self(
            serde_yaml_ng::Deserializer::from_str(&built)
                .map(|one| Value::deserialize(one).unwrap())
                .collect(),
        )
    }

    fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |object| object["kind"] == kind)
    }

    fn spec(&self, kind: &str, name: &str) -> &Value {
        let found = self.all(kind).find(|object| object["metadata"]["name"] == name);
        &found.unwrap_or_else(|| panic!("there is no {kind} {name}"))["spec"]
    }

    fn pods(&self) -> [&Value; 4] {
        let [api, cpu, gpu] = ROLES.map(|name| self.spec("Deployment", name));
        [api, cpu, gpu, self.spec("Job", "migrate")].map(|workload| &workload["template"]["spec"])
    }

    fn shared_settings(&self) -> &Value {
        &self.all("ConfigMap").next().unwrap()["data"]
    }
}

const ROLES: [&str; 3] = ["api", "cpu-worker", "gpu-worker"];

#[test]
fn commands_and_settings_exist() {
    let manifests = Manifests::build();
    let mut commands = Vec::new();
    for pod in manifests.pods() {
        let container = &pod["containers"][0];
        let arguments = texts(&container["args"]);
        let own = items(&container["env"]).map(|setting| setting["name"].as_str().unwrap());
        // From the secret that the manual has the operator make.
        let mut settings: Vec<_> = own.chain(["MEKIKI_DATABASE_URL"]).collect();
        if arguments != ["migrate"] {
            settings.extend(manifests.shared_settings().as_object().unwrap().keys().map(String::as_str));
        }
        calls::assert_starts_with(&arguments, &settings);
        assert!(
            container["image"].as_str().unwrap().contains('/'),
            "the overlay leaves {}",
            container["image"]
        );
        let map = &manifests.all("ConfigMap").next().unwrap()["metadata"]["name"];
        assert_eq!(container["envFrom"][0]["configMapRef"]["name"], *map);
        commands.push(arguments[0]);
    }
    assert_eq!(commands, ["api", "worker", "worker", "migrate"]);
}

#[test]
fn pods_are_confined_and_no_secret_has_a_default() {
    let manifests = Manifests::build();
    for pod in manifests.pods() {
        assert_eq!(pod["securityContext"]["runAsNonRoot"], true);
        assert_eq!(pod["automountServiceAccountToken"], false);
        assert_eq!(
            pod["containers"][0]["securityContext"],
            json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}})
        );
    }
    assert_eq!(manifests.all("Secret").count(), 0);
    let service = manifests.spec("Service", "api");
    assert!(service["type"].is_null(), "the API is reachable from outside the cluster");
    assert_eq!(items(&service["ports"]).map(|port| &port["targetPort"]).collect::<Vec<_>>(), ["http"]);
}

#[test]
fn each_role_has_probes_a_budget_and_room_to_write() {
    let manifests = Manifests::build();
    for name in ROLES {
        let deployment = manifests.spec("Deployment", name);
        let template = &deployment["template"];
        assert_eq!(deployment["selector"]["matchLabels"], template["metadata"]["labels"]);
        assert_eq!(manifests.spec("PodDisruptionBudget", name)["selector"], deployment["selector"]);

        let container = &template["spec"]["containers"][0];
        let port =
            &items(&container["ports"]).find(|port| port["name"] == "metrics").unwrap()["containerPort"];
        assert_eq!(manifests.shared_settings()["MEKIKI_METRICS_LISTEN"], format!("0.0.0.0:{port}"));
        let ready = if name == "api" { "/ready?without=temporal" } else { "/ready" };
        assert_eq!(container["livenessProbe"]["httpGet"], json!({"path": "/live", "port": "metrics"}));
        assert_eq!(container["readinessProbe"]["httpGet"], json!({"path": ready, "port": "metrics"}));
        assert!(items(&container["volumeMounts"]).any(|mount| mount["mountPath"] == "/tmp"), "{name}");
    }
}

#[test]
fn only_the_gpu_worker_takes_gpu_nodes() {
    for pod in Manifests::build().pods() {
        let container = &pod["containers"][0];
        let wants_one = texts(&container["args"]).contains(&"--queue=gpu");
        let claims = [&pod["nodeSelector"], &pod["tolerations"], &container["resources"]["limits"]];
        assert_eq!(claims.map(|claim| claim.to_string().contains("nvidia.com/gpu")), [wants_one; 3]);
    }
}

#[test]
fn workers_scale_on_the_queues_that_they_poll_and_never_to_none() {
    let manifests = Manifests::build();
    for (name, queues) in [("cpu-worker", &[CPU_QUEUE, RENDER_QUEUE][..]), ("gpu-worker", &[GPU_QUEUE])] {
        let scaling = manifests.spec("ScaledObject", name);
        assert_eq!(scaling["scaleTargetRef"]["name"], name);
        assert!(scaling["minReplicaCount"].as_u64().unwrap() >= 1, "{name}");
        assert!(manifests.spec("Deployment", name)["replicas"].is_null(), "applying would undo the scaling");

        let triggers: Vec<_> = items(&scaling["triggers"]).map(|trigger| &trigger["metadata"]).collect();
        assert_eq!(triggers.iter().map(|trigger| &trigger["taskQueue"]).collect::<Vec<_>>(), queues);
        for trigger in triggers {
            assert!(manifests.shared_settings()[trigger["endpointFromEnv"].as_str().unwrap()].is_string());
            for setting in calls::names_in(&trigger.to_string(), "MEKIKI_") {
                assert!(calls::any_command_reads(setting), "{setting}");
            }
        }
    }
}
