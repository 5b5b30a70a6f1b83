kind: Workload
name: wan-14b
extends: maxdiffusion
accelerator: v5p-256
command: python src/maxdiffusion/train_wan.py src/maxdiffusion/configs/base_wan_14b.yml
args:
  attention: flash
  run_name: ${{ run }}
  output_dir: gs://${{ vars.bucket }}/wan/
  train_data_dir: gs://${{ vars.bucket }}/tfrecords_dataset/train/
  per_device_batch_size: 0.25
  ici_data_parallelism: 32
  ici_fsdp_parallelism: 4
  max_train_steps: 5000
  checkpoint_every: 500
  save_final_checkpoint: true
env:
  HF_HUB_CACHE: /mnt/disks/external_disk/maxdiffusion_hf_cache/
  LIBTPU_INIT_ARGS: >-
    --xla_tpu_enable_async_collective_fusion_fuse_all_gather=true
    --xla_tpu_megacore_fusion_allow_ags=false
    --xla_enable_async_collective_permute=true
mounts:
  /mnt/disks/external_disk: {bucket: "${{ vars.bucket }}"}
