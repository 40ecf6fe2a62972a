//! Running a compute shader on lavapipe, Mesa's Vulkan driver for the CPU.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::ffi::CString;
use std::io::Cursor;

use anyhow::{Context, Result};
use ash::vk;

const TIME_LIMIT_NS: u64 = 60_000_000_000;
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// Lavapipe. Each dispatch has a logical device of its own, so threads share no queue.
pub struct Lavapipe {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

impl Lavapipe {
    pub fn open() -> Result<Self> {
        let missing = "there is no lavapipe: install libvulkan1 and mesa-vulkan-drivers";
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        // SAFETY: the library is the system's Vulkan loader, and outlives the instance.
        unsafe {
            let entry = ash::Entry::load().context(missing)?;
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).context(missing)?;
            let is_cpu =
                |&it: &_| instance.get_physical_device_properties(it).device_type == vk::PhysicalDeviceType::CPU;
            let physical = instance.enumerate_physical_devices()?.into_iter().find(is_cpu).context(missing)?;
            Ok(Self { instance, physical, _entry: entry })
        }
    }

    /// A device with every feature that the driver has.
    fn device(&self) -> Result<ash::Device> {
        let mut of_1_1 = vk::PhysicalDeviceVulkan11Features::default();
        let mut of_1_2 = vk::PhysicalDeviceVulkan12Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut of_1_1).push_next(&mut of_1_2);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        // SAFETY: the structures outlive the calls, and lavapipe's one queue family computes.
        unsafe {
            self.instance.get_physical_device_features2(self.physical, &mut features);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            Ok(self.instance.create_device(self.physical, &info, None)?)
        }
    }

    /// Runs the entry point `name` of a `binary` that `spirv-val` accepts. `buffers` are the bindings of set 0.
    pub fn dispatch(&self, binary: &[u8], name: &str, groups: [u32; 3], buffers: &mut [Vec<u8>]) -> Result<()> {
        let (code, name, device) =
            (ash::util::read_spv(&mut Cursor::new(binary))?, CString::new(name)?, self.device()?);
        let count = buffers.len() as u32;
        // SAFETY: each object is destroyed only after the fence, and each copy stays within its allocation.
        // An error leaks the objects, which a run that has failed can afford.
        unsafe {
            let uploads = buffers.iter().map(|bytes| upload(&device, bytes)).collect::<Result<Vec<_>>>()?;
            let binding = |at| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(at).descriptor_type(STORAGE);
                binding.descriptor_count(1).stage_flags(vk::ShaderStageFlags::COMPUTE)
            };
            let bindings: Vec<_> = (0..count).map(binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts = [device.create_descriptor_set_layout(&info, None)?];
            let sizes = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: count }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let descriptors = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(descriptors).set_layouts(&set_layouts);
            let sets = device.allocate_descriptor_sets(&info)?;
            for (at, &(buffer, ..)) in (0..).zip(&uploads) {
                let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
                let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).dst_binding(at);
                device.update_descriptor_sets(&[write.descriptor_type(STORAGE).buffer_info(&whole)], &[]);
            }

            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = device.create_pipeline_layout(&info, None)?;
            let shader = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(shader).name(&name)).layout(layout);
            let pipeline =
                device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|it| it.1)?[0];

            let pool = device.create_command_pool(&Default::default(), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            device.cmd_bind_pipeline(commands[0], vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(commands[0], vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
            device.cmd_dispatch(commands[0], groups[0], groups[1], groups[2]);
            device.end_command_buffer(commands[0])?;
            let (fence, queue) = (device.create_fence(&Default::default(), None)?, device.get_device_queue(0, 0));
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], fence)?;
            device.wait_for_fences(&[fence], true, TIME_LIMIT_NS)?;

            device.destroy_fence(fence, None);
            device.destroy_command_pool(pool, None);
            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(shader, None);
            device.destroy_pipeline_layout(layout, None);
            device.destroy_descriptor_pool(descriptors, None);
            device.destroy_descriptor_set_layout(set_layouts[0], None);
            for (bytes, (buffer, memory, mapped)) in buffers.iter_mut().zip(uploads) {
                mapped.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len());
                device.destroy_buffer(buffer, None);
                device.free_memory(memory, None);
            }
            device.destroy_device(None);
        }
        Ok(())
    }
}

/// A buffer of whole words that starts as `bytes`, its memory, and where that is mapped.
fn upload(device: &ash::Device, bytes: &[u8]) -> Result<(vk::Buffer, vk::DeviceMemory, *mut u8)> {
    let info = vk::BufferCreateInfo::default().size(bytes.len().next_multiple_of(4) as u64);
    // SAFETY: lavapipe's one memory type is visible to the host and coherent, and the allocation holds `bytes`.
    unsafe {
        let buffer = device.create_buffer(&info.usage(vk::BufferUsageFlags::STORAGE_BUFFER), None)?;
        let size = device.get_buffer_memory_requirements(buffer).size;
        let memory = device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        let mapped = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?.cast::<u8>();
        mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Ok((buffer, memory, mapped))
    }
}
